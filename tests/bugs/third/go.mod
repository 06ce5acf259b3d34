module example.net/services/third

go 1.24.0

replace example.net/services => ..

// kafka-go asks for a later version, in which the fault is mended.
replace github.com/pierrec/lz4/v4 => github.com/pierrec/lz4/v4 v4.1.6

require (
	example.net/services v0.0.0
	github.com/marusama/semaphore v0.0.0-20181027083059-edd5217b5829
	github.com/mediocregopher/radix/v3 v3.8.1
	github.com/miekg/dns v1.0.14
	github.com/neilotoole/errgroup v0.1.5
	github.com/nikolalohinski/gonja/v2 v2.3.3
	github.com/pierrec/lz4/v4 v4.1.15
	github.com/prometheus/client_golang v1.20.5
	github.com/prometheus/client_model v0.6.1
	github.com/puzpuzpuz/xsync/v4 v4.5.0
	github.com/r3labs/sse/v2 v2.8.1
	github.com/rcrowley/go-metrics v0.0.0-20181016184325-3113b8401b8a
	github.com/samber/lo v1.37.0
	github.com/segmentio/kafka-go v0.4.47
	github.com/smallnest/ringbuffer v0.0.0-20240423223918-bab516b2000b
	github.com/soheilhy/cmux v0.1.5
	github.com/sony/gobreaker v1.0.0
	github.com/tidwall/buntdb v1.3.0
	github.com/tidwall/redcon v1.4.1
	github.com/valyala/fasthttp v1.31.0
	github.com/xtaci/smux v1.1.0
	go.uber.org/zap v1.27.0
)

require (
	github.com/andybalholm/brotli v1.0.2 // indirect
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dustin/go-humanize v1.0.1 // indirect
	github.com/json-iterator/go v1.1.12 // indirect
	github.com/klauspost/compress v1.18.2 // indirect
	github.com/modern-go/concurrent v0.0.0-20180306012644-bacd9c7ef1dd // indirect
	github.com/modern-go/reflect2 v1.0.2 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/prometheus/common v0.55.0 // indirect
	github.com/prometheus/procfs v0.15.1 // indirect
	github.com/sirupsen/logrus v1.9.3 // indirect
	github.com/tidwall/btree v1.4.2 // indirect
	github.com/tidwall/gjson v1.14.3 // indirect
	github.com/tidwall/grect v0.1.4 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.0 // indirect
	github.com/tidwall/rtred v0.1.2 // indirect
	github.com/tidwall/tinyqueue v0.1.1 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	go.uber.org/multierr v1.10.0 // indirect
	golang.org/x/crypto v0.28.0 // indirect
	golang.org/x/exp v0.0.0-20240719175910-8a7402abbf56 // indirect
	golang.org/x/net v0.30.0 // indirect
	golang.org/x/sys v0.26.0 // indirect
	golang.org/x/text v0.19.0 // indirect
	golang.org/x/xerrors v0.0.0-20191204190536-9bdfabe68543 // indirect
	google.golang.org/protobuf v1.34.2 // indirect
	gopkg.in/cenkalti/backoff.v1 v1.1.0 // indirect
)
