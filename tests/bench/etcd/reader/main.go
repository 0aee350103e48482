// This program does with etcd's watch what ../../feeds/reader.c does with a feed.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
)

func main() {
	client, err := clientv3.New(clientv3.Config{Endpoints: os.Args[1:2]})
	if err != nil {
		log.Fatal(err)
	}
	since, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	changes := 0
	watch := client.Watch(context.Background(), "", clientv3.WithPrefix(), clientv3.WithRev(since+1))
	for response := range watch {
		for _, event := range response.Events {
			changes++
			if string(event.Kv.Key) == "done" {
				fmt.Println(changes)
				return
			}
		}
	}
	log.Fatal("the watch ended early")
}
