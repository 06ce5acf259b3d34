// Package postgres helps the scripts play a PostgreSQL server that knows only the simple query protocol.
package postgres

import (
	"net"

	"example.net/services/harness"
	"github.com/jackc/pgx/v5/pgproto3"
)

// URL is how the service reaches the script's Peer.
func URL() string { return "postgres://app:unused@" + harness.PeerAddress() + "/app?sslmode=disable" }

// Play serves one connection. Every query succeeds, after whatever answer sends.
func Play(conn net.Conn, answer func(client *pgproto3.Backend, query string)) {
	defer conn.Close()
	client := pgproto3.NewBackend(conn, conn)
	if _, err := client.ReceiveStartupMessage(); err != nil {
		return
	}
	client.Send(&pgproto3.AuthenticationOk{})
	client.Send(&pgproto3.ParameterStatus{Name: "client_encoding", Value: "UTF8"})
	client.Send(&pgproto3.ParameterStatus{Name: "standard_conforming_strings", Value: "on"})
	for {
		client.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		client.Flush()
		message, _ := client.Receive()
		query, ok := message.(*pgproto3.Query)
		if !ok {
			return
		}
		answer(client, query.String)
		client.Send(&pgproto3.CommandComplete{CommandTag: []byte("OK")})
	}
}
