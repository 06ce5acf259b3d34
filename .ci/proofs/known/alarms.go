package main

import (
	"context"
	"math"
	"time"
)

func alarms() {
	park("sleep", facts{"alarm": "sleep", "minutes": 60}, func() { time.Sleep(time.Hour) })
	park("endless sleep", facts{"alarm": "never"}, func() { time.Sleep(math.MaxInt64) })
	park("timer", facts{"alarm": "timer", "minutes": 20}, func() { <-time.After(20 * time.Minute) })
	park("ticker", facts{"alarm": "ticker", "minutes": 30}, func() { <-time.NewTicker(30 * time.Minute).C })
	park("first of two timers", facts{"alarm": "timer", "minutes": 10}, func() {
		select {
		case <-time.NewTicker(time.Hour).C:
		case <-time.After(10 * time.Minute):
		}
	})
	reset := keep(time.NewTimer(20 * time.Minute))
	park("reset timer", facts{"alarm": "timer", "minutes": 50}, func() { <-reset.C })
	reset.Reset(50 * time.Minute)

	stopped := keep(time.NewTicker(time.Hour))
	park("stopped ticker", facts{"alarm": "stopped or never", "wakers": []string{"anyone"}}, func() { <-stopped.C })
	stopped.Stop()
	plain := keep(make(chan time.Time, 1))
	park("plain channel of times", facts{"alarm": "never"}, func() { <-plain })
}

type key struct{}

func contexts() {
	background := context.Background()
	within := func(minutes time.Duration, parent context.Context) context.Context {
		ctx, cancel := context.WithTimeout(parent, minutes*time.Minute)
		keep(cancel)
		return ctx
	}
	child := func(parent context.Context) context.Context {
		ctx, cancel := context.WithCancel(context.WithValue(parent, key{}, 1))
		keep(cancel)
		return ctx
	}
	await := func(name string, minutes int, ctx context.Context) {
		want := facts{"alarm": "context", "minutes": minutes, "done": 1}
		if minutes == 0 {
			want = facts{"alarm": "never", "done": 1}
		}
		park(name, want, func() { <-ctx.Done() })
	}
	await("own deadline", 20, within(20, background))
	await("no deadline", 0, child(background))
	await("grandparent's deadline", 30, child(child(within(30, background))))
	await("parent's earlier deadline", 10, within(40, within(10, background)))
	await("own earlier deadline", 10, child(within(10, within(40, background))))

	// So many children need a map of several tables, or of buckets that overflow.
	crowded := within(50, background)
	for i := 0; i < 3400; i++ {
		if ctx := child(crowded); i%200 == 0 {
			await("child "+string(rune('a'+i/200))+" of many", 50, ctx)
		}
	}
}
