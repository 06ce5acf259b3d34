module example.net/services/seventh

go 1.24.0

replace example.net/services => ..

// Other libraries ask for later versions, in which the fault is mended.
replace github.com/fsnotify/fsnotify => github.com/fsnotify/fsnotify v1.4.2

require (
	example.net/services v0.0.0
	github.com/bep/lazycache v0.4.0
	github.com/fsnotify/fsnotify v1.10.1
	github.com/go-asn1-ber/asn1-ber v1.5.4
	github.com/go-co-op/gocron v1.33.1
	github.com/go-ldap/ldap/v3 v3.4.4
	github.com/gomodule/redigo v1.8.2
	github.com/google/osv-scanner v1.2.0
	github.com/lestrrat-go/backoff/v2 v2.0.7
	github.com/orcaman/concurrent-map v0.0.0-20161205115927-cafb9879460a
	github.com/rabbitmq/amqp091-go v1.5.0
	github.com/rancher/wrangler v0.8.3
	github.com/segmentio/nsq-go v1.2.4
	github.com/sirupsen/logrus v1.9.3
	github.com/syndtr/goleveldb v1.0.0
	google.golang.org/grpc v1.64.0
)

require (
	github.com/Azure/go-ntlmssp v0.0.0-20220621081337-cb9428e4ac1e // indirect
	github.com/BurntSushi/toml v1.2.1 // indirect
	github.com/golang/snappy v0.0.0-20180518054509-2e65f85255db // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	github.com/lestrrat-go/option v1.0.0 // indirect
	github.com/nxadm/tail v1.4.8 // indirect
	github.com/onsi/ginkgo v1.12.1 // indirect
	github.com/onsi/gomega v1.11.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/robfig/cron/v3 v3.0.1 // indirect
	github.com/stretchr/testify v1.10.0 // indirect
	go.uber.org/atomic v1.9.0 // indirect
	golang.org/x/crypto v0.21.0 // indirect
	golang.org/x/mod v0.8.0 // indirect
	golang.org/x/net v0.22.0 // indirect
	golang.org/x/sys v0.18.0 // indirect
	golang.org/x/text v0.14.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20240318140521-94a12d6c2237 // indirect
	google.golang.org/protobuf v1.33.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
