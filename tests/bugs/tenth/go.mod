module example.net/services/tenth

go 1.24.0

replace example.net/services => ..

require (
	connectrpc.com/connect v1.16.2
	example.net/services v0.0.0
	flamingo.me/dingo v0.2.10
	github.com/KimMachineGun/automemlimit v0.7.3
	github.com/VictoriaMetrics/metrics v1.35.1
	github.com/cheggaaa/pb v1.0.27
	github.com/donovanhide/eventsource v0.0.0-20210830082556-c59027999da0
	github.com/dutchcoders/go-clamd v0.0.0-20170520113014-b970184f4d9e
	github.com/gdamore/tcell/v2 v2.6.0
	github.com/gofrs/flock v0.12.1
	github.com/gorilla/websocket v1.4.2
	github.com/kataras/go-events v0.0.3
	github.com/ledongthuc/pdf v0.0.0-20220302134840-0c2507a12d80
	github.com/microsoft/ApplicationInsights-Go v0.4.4
	github.com/muesli/cache2go v0.0.0-20221011235721-518229cd8021
	github.com/nlopes/slack v0.6.0
	github.com/pin/tftp/v3 v3.1.0
	github.com/posthog/posthog-go v0.0.0-20240115103626-fbd687c18571
	github.com/pterm/pterm v0.12.40
	github.com/upper/db/v4 v4.10.0
	github.com/valkey-io/valkey-go v1.0.55
	google.golang.org/protobuf v1.33.0
	gosrc.io/xmpp v0.5.1
)

require (
	code.cloudfoundry.org/clock v0.0.0-20180518195852-02e53af36e6c // indirect
	filippo.io/edwards25519 v1.1.0 // indirect
	github.com/atomicgo/cursor v0.0.1 // indirect
	github.com/gdamore/encoding v1.0.0 // indirect
	github.com/go-sql-driver/mysql v1.9.0 // indirect
	github.com/gofrs/uuid v3.3.0+incompatible // indirect
	github.com/google/uuid v1.3.0 // indirect
	github.com/gookit/color v1.5.0 // indirect
	github.com/lucasb-eyer/go-colorful v1.2.0 // indirect
	github.com/mattn/go-runewidth v0.0.14 // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/pkg/errors v0.8.1 // indirect
	github.com/rivo/uniseg v0.4.3 // indirect
	github.com/segmentio/fasthash v1.0.3 // indirect
	github.com/valyala/fastrand v1.1.0 // indirect
	github.com/valyala/histogram v1.2.0 // indirect
	github.com/xo/terminfo v0.0.0-20210125001918-ca9a967f8778 // indirect
	golang.org/x/net v0.35.0 // indirect
	golang.org/x/sys v0.30.0 // indirect
	golang.org/x/term v0.29.0 // indirect
	golang.org/x/text v0.22.0 // indirect
	golang.org/x/xerrors v0.0.0-20191204190536-9bdfabe68543 // indirect
	gopkg.in/cheggaaa/pb.v1 v1.0.28 // indirect
	nhooyr.io/websocket v1.6.5 // indirect
)
