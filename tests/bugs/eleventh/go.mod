module example.net/services/eleventh

go 1.24.0

replace example.net/services => ..

require (
	example.net/services v0.0.0
	github.com/TykTechnologies/leakybucket v0.0.0-20170301023702-71692c943e3c
	github.com/alitto/pond v1.8.3
	github.com/arthurkiller/rollingwriter v1.1.2
	github.com/cenkalti/rpc2 v0.0.0-20210220005819-4a29bc83afe1
	github.com/containerd/ttrpc v1.2.5
	github.com/creachadair/jrpc2 v0.35.4
	github.com/eapache/channels v1.1.0
	github.com/gorhill/cronexpr v0.0.0-20140423231348-a557574d6c02
	github.com/magiconair/properties v1.8.0
	github.com/melbahja/goph v1.2.1
	github.com/mikespook/gorbac v2.1.0+incompatible
	github.com/schwarmco/go-cartesian-product v0.0.0-20180515110546-d5ee747a6dc9
	github.com/tendermint/tm-db v0.6.7
	github.com/thejerf/suture v3.0.2+incompatible
	github.com/thoj/go-ircevent v0.0.0-20210723090443-73e444401d64
	github.com/tmaxmax/go-sse v0.11.0
	github.com/xujiajun/nutsdb v0.6.0
	golang.org/x/crypto v0.21.0
	golang.org/x/net v0.23.0
	google.golang.org/protobuf v1.33.0
	gopkg.in/mcuadros/go-syslog.v2 v2.3.0
	nanomsg.org/go-mangos v1.4.0
)

require (
	github.com/DataDog/zstd v1.4.1 // indirect
	github.com/bwmarrin/snowflake v0.3.0 // indirect
	github.com/cenkalti/hub v1.0.1 // indirect
	github.com/cespare/xxhash v1.1.0 // indirect
	github.com/containerd/log v0.1.0 // indirect
	github.com/cosmos/gorocksdb v1.2.0 // indirect
	github.com/dgraph-io/badger/v2 v2.2007.2 // indirect
	github.com/dgraph-io/ristretto v0.0.3-0.20200630154024-f66de99634de // indirect
	github.com/dgryski/go-farm v0.0.0-20190423205320-6a90982ecee2 // indirect
	github.com/dustin/go-humanize v1.0.0 // indirect
	github.com/eapache/queue v1.1.0 // indirect
	github.com/golang/protobuf v1.5.3 // indirect
	github.com/golang/snappy v0.0.1 // indirect
	github.com/google/btree v1.0.0 // indirect
	github.com/jmhodges/levigo v1.0.0 // indirect
	github.com/kr/fs v0.1.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/pkg/sftp v1.12.0 // indirect
	github.com/robfig/cron v1.1.0 // indirect
	github.com/sirupsen/logrus v1.9.3 // indirect
	github.com/syndtr/goleveldb v1.0.1-0.20200815110645-5c35d600f0ca // indirect
	github.com/xujiajun/mmap-go v1.0.1 // indirect
	github.com/xujiajun/utils v0.0.0-20190123093513-8bf096c4f53b // indirect
	go.etcd.io/bbolt v1.3.6 // indirect
	golang.org/x/sync v0.8.0 // indirect
	golang.org/x/sys v0.18.0 // indirect
	golang.org/x/text v0.14.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20230731190214-cbb8c96f2d6d // indirect
	google.golang.org/grpc v1.57.1 // indirect
)
