module example.net/services/fourth

go 1.24.0

replace example.net/services => ..

// gnmi asks for a later version, in which the fault is mended.
replace github.com/openconfig/goyang => github.com/openconfig/goyang v0.0.0-20200115183954-d0a48929f0ea

require (
	example.net/services v0.0.0
	github.com/acomagu/bufpipe v1.0.3
	github.com/armon/go-proxyproto v0.0.0-20210323213023-7e956b284f0a
	github.com/beanstalkd/go-beanstalk v0.2.0
	github.com/buger/jsonparser v0.0.0-20181115193947-bf1c66bbce23
	github.com/didip/tollbooth/v7 v7.0.1
	github.com/dustin/go-broadcast v0.0.0-20171205050544-f664265f5a66
	github.com/gammazero/workerpool v1.1.2
	github.com/go-kit/kit v0.9.0
	github.com/godbus/dbus v0.0.0-20190422162347-ade71ed3457e
	github.com/gomarkdown/markdown v0.0.0-20240730141124-034f12af3bf6
	github.com/karlseguin/ccache v2.0.3+incompatible
	github.com/oklog/run v1.1.0
	github.com/openconfig/goyang v1.6.0
	github.com/openzipkin/zipkin-go v0.1.6
	github.com/uber/jaeger-client-go v2.25.0+incompatible
	github.com/yuin/gopher-lua v0.0.0-20180630135845-46796da1b0b4
	golang.org/x/sync v0.10.0
	nhooyr.io/websocket v1.8.17
)

require (
	github.com/HdrHistogram/hdrhistogram-go v1.4.0 // indirect
	github.com/gammazero/deque v0.1.0 // indirect
	github.com/go-logfmt/logfmt v0.6.1 // indirect
	github.com/go-pkgz/expirable-cache v0.1.0 // indirect
	github.com/go-stack/stack v1.8.1 // indirect
	github.com/karlseguin/expect v1.0.2-0.20190806010014-778a5f0c6003 // indirect
	github.com/kylelemons/godebug v1.1.0 // indirect
	github.com/openconfig/gnmi v0.14.1 // indirect
	github.com/opentracing/opentracing-go v1.2.0 // indirect
	github.com/uber/jaeger-lib v2.4.1+incompatible // indirect
	github.com/wsxiaoys/terminal v0.0.0-20160513160801-0940f3fc43a0 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	google.golang.org/grpc v1.69.2 // indirect
)
