// This program uses go-zookeeper through the loss of its server. native_clients.py runs it.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

func expect(holds bool, what ...any) {
	if !holds {
		log.Fatalln(what...)
	}
}

func must[T any](value T, err error) T {
	expect(err == nil, err)
	return value
}

// FLWSrvr is left out: it cannot read the date in ZooKeeper 3.9's version line either.
func askWords(conn *zk.Conn) {
	own := []string{conn.Server()}
	expect(zk.FLWRuok(own, time.Second)[0], "ruok")
	// FLWCons reports the line of its own connection, which has no session, as a failure.
	listed, _ := zk.FLWCons(own, time.Second)
	for _, client := range listed[0].Clients {
		if client.SessionID == conn.SessionID() {
			return
		}
	}
	log.Fatalln("cons lacks this session")
}

func main() {
	conn, _, err := zk.Connect(strings.Split(os.Args[1], ","), 20*time.Second)
	expect(err == nil, err)
	expect(conn.AddAuth("digest", []byte("ann:pw")) == nil, "auth")
	must(conn.Create("/app", []byte("old"), 0, zk.AuthACL(zk.PermAll)))
	lock := zk.NewLock(conn, "/lock", zk.WorldACL(zk.PermAll))
	expect(lock.Lock() == nil, "lock")
	_, err = conn.Multi(&zk.DeleteRequest{Path: "/app", Version: -1},
		&zk.CheckVersionRequest{Path: "/lock", Version: 7})
	expect(errors.Is(err, zk.ErrBadVersion), "multi:", err)
	data, _, changes, err := conn.GetW("/app")
	expect(string(data) == "old", "get:", err)
	askWords(conn)

	session := conn.SessionID()
	fmt.Println(conn.Server())
	fmt.Scanln()

	// The session has kept its identity, its lock and its watch on the new server.
	for err = zk.ErrNoServer; err == zk.ErrNoServer || err == zk.ErrConnectionClosed; {
		_, err = conn.Set("/app", []byte("new"), -1)
	}
	expect(err == nil && conn.SessionID() == session, "set:", err)
	expect((<-changes).Type == zk.EventNodeDataChanged, "watch")
	expect(lock.Unlock() == nil, "unlock")
	conn.Close()
	fmt.Println("done")
}
