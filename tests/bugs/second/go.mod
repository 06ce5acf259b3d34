module example.net/services/second

go 1.24.0

replace example.net/services => ..

require (
	example.net/services v0.0.0
	github.com/allegro/bigcache/v3 v3.1.0
	github.com/antchfx/xmlquery v1.5.0
	github.com/antchfx/xpath v1.3.5
	github.com/asaskevich/EventBus v0.0.0-20200907212545-49d423059eef
	github.com/buraksezer/consistent v0.9.0
	github.com/dgraph-io/ristretto v0.0.4-0.20210309073149-3836124cdc5a
	github.com/eapache/go-resiliency v1.1.0
	github.com/elazarl/goproxy v0.0.0-20230808193330-2592e75ae04a
	github.com/fluent/fluent-logger-golang v1.4.0
	github.com/go-cmd/cmd v1.4.3
	github.com/go-stomp/stomp/v3 v3.0.3
	github.com/gocarina/gocsv v0.0.0-20240520201108-78e41c74b4b1
	github.com/graph-gophers/dataloader/v7 v7.1.2
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/influxdata/influxdb-client-go/v2 v2.12.3
	github.com/jolestar/go-commons-pool/v2 v2.1.1
	github.com/klauspost/pgzip v1.2.5
	golang.design/x/chann v0.1.1
	gopkg.in/mail.v2 v2.3.1
)

require (
	github.com/bmizerany/assert v0.0.0-20160611221934-b7ed37b82869 // indirect
	github.com/cespare/xxhash v1.1.0 // indirect
	github.com/deepmap/oapi-codegen v1.8.2 // indirect
	github.com/dustin/go-humanize v1.0.0 // indirect
	github.com/golang/groupcache v0.0.0-20210331224755-41bb18bfe9da // indirect
	github.com/influxdata/line-protocol v0.0.0-20200327222509-2487e7298839 // indirect
	github.com/klauspost/compress v1.18.2 // indirect
	github.com/philhofer/fwd v1.2.1 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/tinylib/msgp v1.1.2 // indirect
	golang.org/x/net v0.33.0 // indirect
	golang.org/x/sys v0.28.0 // indirect
	golang.org/x/text v0.21.0 // indirect
	gopkg.in/alexcesaro/quotedprintable.v3 v3.0.0-20150716171945-2caba252f4dc // indirect
)
