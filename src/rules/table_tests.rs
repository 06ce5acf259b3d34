//! The embedded tables against function names as Go prints them.

use super::RuleKind::{self, Call, Idle, Paced, Stream, Transfer, Trouble, Work};
use super::Rules;

/// Each function has exactly these kinds of rule, and belongs to the library.
#[track_caller]
fn assert_known(library: &str, functions: &[(&str, &[RuleKind])]) {
    let rules = Rules::embedded();
    for &(function, expected) in functions {
        let known = rules.about(function);
        let mut kinds: Vec<_> = known.rules.iter().map(|rule| rule.kind).collect();
        kinds.sort();
        assert_eq!((known.library, kinds.as_slice()), (Some(library), expected), "{function}");
    }
}

#[test]
fn http2_is_known_in_each_of_its_homes() {
    for home in ["net/http.(*http2", "golang.org/x/net/http2.(*", "net/http/internal/http2.(*"] {
        for (method, kind) in [
            ("ClientConn).readLoop", Idle),
            ("ClientConn).roundTrip", Call),
            ("clientStream).awaitFlowControl", Trouble),
            ("serverConn).serve", Idle),
            ("serverConn).runHandler", Work),
            ("requestBody).Read", Transfer),
        ] {
            assert_known("net/http", &[(&format!("{home}{method}"), &[kind])]);
        }
    }
}

#[test]
fn a_request_body_is_a_transfer_and_a_response_body_may_be_a_stream() {
    assert_known(
        "net/http",
        &[
            ("net/http.(*body).Read", &[Transfer]),
            ("net/http.(*bodyEOFSignal).Read", &[Transfer, Stream]),
            ("net/http/internal/http2.transportResponseBody.Read", &[Transfer, Stream]),
        ],
    );
}

#[test]
fn examples_fuzz_tests_and_benchmarks_are_work() {
    assert_known(
        "testing",
        &[
            ("testing.runExample", &[Work]),
            ("testing.runExample.func1", &[Idle]),
            ("testing.fRunner", &[Work]),
            ("testing.(*B).runN", &[Work]),
            ("testing.(*B).RunParallel.func1", &[Work]),
            ("testing.(*B).doBench", &[Idle]),
        ],
    );
}

#[test]
fn unary_calls_and_open_transactions_are_bounded() {
    let rules = Rules::embedded();
    for (function, kind) in [
        ("google.golang.org/grpc.(*Server).wrapUnaryHandler.func1", Work),
        ("google.golang.org/grpc.(*Server).register.(*Server).wrapUnaryHandler.func1", Work),
        ("connectrpc.com/connect.NewUnaryHandler[...].func2", Work),
        ("database/sql.(*Rows).awaitDone", Idle),
        ("database/sql.(*Tx).awaitDone", Idle),
    ] {
        let found: Vec<_> = rules.about(function).rules.iter().map(|rule| (rule.kind, rule.bounded)).collect();
        assert_eq!(found, [(kind, true)], "{function}");
    }
}

#[test]
fn rpc_libraries() {
    assert_known("grpc", &[("google.golang.org/grpc.(*Server).processRPC", &[Stream])]);
    assert_known(
        "connect-go",
        &[
            ("connectrpc.com/connect.NewBidiStreamHandler[...].func1", &[Stream]),
            ("connectrpc.com/connect.(*Client[...]).CallUnary", &[Call]),
        ],
    );
}

#[test]
fn database_clients() {
    assert_known(
        "go-redis",
        &[
            ("github.com/redis/go-redis/v9.cmdable.BLPop", &[Stream]),
            ("github.com/go-redis/redis/v8.cmdable.XReadGroup", &[Stream]),
            ("github.com/redis/go-redis/v9.cmdable.LPop", &[]),
            ("github.com/redis/go-redis/v9.(*baseClient).process", &[Call]),
            ("github.com/redis/go-redis/v9.(*PubSub).ReceiveTimeout", &[Stream]),
            ("github.com/redis/go-redis/v9.(*channel).initMsgChan.func1", &[Trouble]),
        ],
    );
    assert_known("GORM", &[("gorm.io/gorm/internal/lru.NewLRU[...].func1", &[Idle])]);
}

#[test]
fn queues_and_messages() {
    assert_known(
        "websocket",
        &[
            ("github.com/coder/websocket.(*Conn).reader", &[Stream]),
            ("nhooyr.io/websocket.(*Conn).timeoutLoop", &[Idle]),
        ],
    );
    assert_known(
        "franz-go",
        &[
            ("github.com/twmb/franz-go/pkg/kgo.(*Client).PollRecords", &[Idle]),
            ("github.com/twmb/franz-go/pkg/kgo.(*Client).ProduceSync", &[Call]),
        ],
    );
    assert_known("nats.go", &[("github.com/nats-io/nats%2ego.(*Conn).readLoop", &[Idle])]);
    let queue = "sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue.(*priorityqueue[...])";
    for method in ["handleAddBuffer", "handleReadyItems", "handleWaitingItems", "GetWithPriority"] {
        assert_known("controller-runtime", &[(&format!("{queue}.{method}"), &[Idle])]);
    }
}

#[test]
fn cloud_clients() {
    assert_known(
        "AWS SDK",
        &[
            ("github.com/aws/aws-sdk-go-v2/service/sqs.(*Client).ReceiveMessage", &[Paced]),
            ("github.com/aws/aws-sdk-go-v2/aws.(*CredentialsCache).Retrieve", &[Call]),
            ("github.com/aws/smithy-go/middleware.decoratedHandler.Handle", &[]),
        ],
    );
    assert_known(
        "Google Cloud",
        &[
            ("cloud.google.com/go/pubsub/v2.(*Subscriber).Receive", &[Stream]),
            ("cloud.google.com/go/internal/pubsub.(*PublishResult).Get", &[Call]),
            ("github.com/googleapis/gax-go/v2.Sleep", &[Paced]),
        ],
    );
    assert_known(
        "Temporal",
        &[
            ("go.temporal.io/sdk/internal.(*basePoller).doPoll", &[Idle]),
            ("go.temporal.io/sdk/internal.(*basePoller).doPoll.func1", &[Paced]),
            ("go.temporal.io/sdk/internal.(*activityExecutor).Execute", &[Work]),
        ],
    );
}

#[test]
fn quic_and_ssh() {
    assert_known(
        "quic-go",
        &[
            ("github.com/quic-go/quic-go.(*Conn).run", &[Idle]),
            ("github.com/quic-go/quic-go.(*incomingStreamsMap[...]).AcceptStream", &[Stream]),
            ("github.com/quic-go/quic-go/http3.(*RawServerConn).handleRequestStream", &[Work]),
        ],
    );
    assert_known(
        "x/crypto/ssh",
        &[
            ("golang.org/x/crypto/ssh.(*mux).loop", &[Idle]),
            ("golang.org/x/crypto/ssh.NewClientConn", &[Call]),
            ("golang.org/x/crypto/ssh.(*window).reserve", &[Trouble]),
        ],
    );
}

#[test]
fn a_router_is_work_only_where_net_http_is_absent() {
    assert_known("gin", &[("github.com/gin-gonic/gin.(*Context).Next", &[])]);
    assert_known("echo", &[("github.com/labstack/echo/v4.(*Echo).ServeHTTP", &[])]);
    assert_known("chi", &[("github.com/go-chi/chi/v5/middleware.Recoverer.func1", &[])]);
    assert_known("gorilla/mux", &[("github.com/gorilla/mux.(*Router).ServeHTTP", &[])]);
    assert_known("httprouter", &[("github.com/julienschmidt/httprouter.(*Router).ServeHTTP", &[])]);
    assert_known("fiber", &[("github.com/gofiber/fiber/v2.(*App).next", &[Work])]);
    assert_known("fasthttp", &[("github.com/valyala/fasthttp.(*Server).serveConn", &[Idle, Work])]);
}
