module example.net/services

go 1.24.0

require (
	github.com/ThreeDotsLabs/watermill v1.1.1
	github.com/Workiva/go-datastructures v1.1.5
	github.com/alitto/pond/v2 v2.6.2
	github.com/cskr/pubsub v1.0.2
	github.com/deckarep/golang-set/v2 v2.1.0
	github.com/eclipse/paho.mqtt.golang v1.3.0
	github.com/emersion/go-imap v1.2.1
	github.com/emicklei/proto v1.6.15
	github.com/gorilla/websocket v1.4.2
	github.com/hpcloud/tail v1.0.0
	github.com/jellydator/ttlcache/v3 v3.3.0
	github.com/jlaffaye/ftp v0.1.0
	github.com/klauspost/compress v1.18.2
	github.com/looplab/fsm v1.0.1
	github.com/mailgun/groupcache/v2 v2.3.0
	github.com/panjf2000/ants/v2 v2.4.6
	go.etcd.io/bbolt v1.3.6
	gopkg.in/natefinch/lumberjack.v2 v2.2.1
	gorm.io/gorm v1.25.6
)

require (
	github.com/emersion/go-sasl v0.0.0-20200509203442-7bfe0ed36a21 // indirect
	github.com/fsnotify/fsnotify v1.10.1 // indirect
	github.com/golang/protobuf v1.3.1 // indirect
	github.com/google/uuid v1.1.1 // indirect
	github.com/hashicorp/errwrap v1.0.0 // indirect
	github.com/hashicorp/go-multierror v1.1.1 // indirect
	github.com/jinzhu/inflection v1.0.0 // indirect
	github.com/jinzhu/now v1.1.5 // indirect
	github.com/konsorten/go-windows-terminal-sequences v1.0.3 // indirect
	github.com/lithammer/shortuuid/v3 v3.0.4 // indirect
	github.com/oklog/ulid v1.3.1 // indirect
	github.com/pkg/errors v0.8.1 // indirect
	github.com/segmentio/fasthash v1.0.3 // indirect
	github.com/sirupsen/logrus v1.6.0 // indirect
	golang.org/x/net v0.0.0-20201021035429-f5854403a974 // indirect
	golang.org/x/sync v0.8.0 // indirect
	golang.org/x/sys v0.13.0 // indirect
	golang.org/x/text v0.3.7 // indirect
	gopkg.in/fsnotify.v1 v1.4.7 // indirect
	gopkg.in/tomb.v1 v1.0.0-20141024135613-dd632973f1e7 // indirect
)
