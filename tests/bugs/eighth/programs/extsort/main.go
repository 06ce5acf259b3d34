// A service that ranks the sales of a period, which may be too many to sort in memory.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/lanrat/extsort"
)

type sale struct {
	Cents int
	Tags  map[string]string
}

func (s sale) ToBytes() []byte {
	time.Sleep(time.Millisecond) // Having it sealed, since it goes to disk.
	return harness.Must(json.Marshal(s))
}

func saleFrom(data []byte) extsort.SortType {
	var s sale
	harness.Check(json.Unmarshal(data, &s))
	return s
}

func dearer(a, b extsort.SortType) bool { return a.(sale).Cents > b.(sale).Cents }

func readSales(ctx context.Context, count int, sales chan<- extsort.SortType) {
	defer close(sales)
	tags := map[string]string{"shop": "Leeds", "till": "4", "paid": "card", "currency": "GBP"}
	for range count {
		select {
		case sales <- sale{rand.N(100_000), tags}:
		case <-ctx.Done():
			return
		}
	}
}

func rank(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), harness.Must(time.ParseDuration(r.FormValue("within"))))
	defer cancel()
	sales := make(chan extsort.SortType, 200)
	go readSales(ctx, harness.Must(strconv.Atoi(r.FormValue("sales"))), sales)
	config := extsort.DefaultConfig()
	config.ChunkSize, config.TempFilesDir = 40, "."
	sorter, sorted, failure := extsort.New(sales, saleFrom, dearer, config)
	sorter.Sort(ctx)
	for s := range sorted {
		fmt.Fprintln(w, s.(sale).Cents)
	}
	if err := <-failure; err != nil {
		http.Error(w, err.Error(), http.StatusGatewayTimeout)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ranking", rank)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { go harness.Send("GET", "/ranking?sales=200&within=3s", "") },
	Trigger: func() {
		for range 8 {
			go harness.Send("GET", "/ranking?sales=500000&within=500ms", "")
		}
	},
	Symptom: harness.Hang,
}
