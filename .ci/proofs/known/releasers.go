package main

import "sync"

// crew has its WaitGroup far enough in to need a long offset, and more than one channel.
type crew struct {
	first   sync.WaitGroup
	name    [14]uint64
	middle  sync.WaitGroup
	in, out chan int
	slots   chan struct{}
	shared  *sync.WaitGroup
	last    sync.WaitGroup
	parts   []crew
}

var (
	globalGroup sync.WaitGroup
	globalSlots = make(chan struct{}, 1)
)

func newCrew() *crew {
	c := keep(&crew{in: make(chan int), out: make(chan int), slots: make(chan struct{}, 1), shared: &sync.WaitGroup{}})
	for _, group := range []*sync.WaitGroup{&c.first, &c.middle, &c.last, c.shared} {
		group.Add(1)
	}
	c.slots <- struct{}{}
	return c
}

//go:noinline
func (c *crew) leave() {
	if c.name[0] != 0 {
		println("leaving")
	}
	c.freeSlot()
}

//go:noinline
func (c *crew) freeSlot() { <-c.slots }

//go:noinline
func (c *crew) leavePart(index int) { c.parts[index].first.Done() }

// owe parks a goroutine that has deferred a release, and another that waits for it.
func owe(name, release string, work, wait func(c *crew)) {
	c := newCrew()
	park(name+" releaser", nil, func() { work(c) })
	due := []string{}
	if release != "" {
		due = append(due, release+": "+name+" releaser")
	}
	park(name, facts{"due": due}, func() { wait(c) })
}

func releasers() {
	groupsThatAreDue()
	channelsThatAreDue()
}

func groupsThatAreDue() {
	globalGroup.Add(1)
	owe("deferred Done", "done", func(c *crew) {
		defer c.last.Done()
		rest()
	}, func(c *crew) { c.last.Wait() })
	owe("global group", "done", func(*crew) {
		defer globalGroup.Done()
		rest()
	}, func(*crew) { globalGroup.Wait() })
	for name, pick := range map[string]func(*crew) *sync.WaitGroup{
		"first":  func(c *crew) *sync.WaitGroup { return &c.first },
		"middle": func(c *crew) *sync.WaitGroup { return &c.middle },
		"shared": func(c *crew) *sync.WaitGroup { return c.shared },
	} {
		pick := pick
		owe(name+" group in a literal", "done", func(c *crew) {
			defer func() {
				if recover() != nil {
					println("recovered")
				}
				c.first.Done()
				c.middle.Done()
				c.shared.Done()
			}()
			rest()
		}, func(c *crew) { pick(c).Wait() })
	}
	owe("another group of the struct", "", func(c *crew) {
		defer func() { c.middle.Done() }()
		rest()
	}, func(c *crew) { c.last.Wait() })
	owe("deferred Add", "", func(c *crew) {
		defer c.last.Add(1)
		rest()
	}, func(c *crew) { c.last.Wait() })
	owe("group of an element", "", func(c *crew) {
		c.parts = []crew{{}, {}}
		defer c.leavePart(len(c.parts) - 1)
		rest()
	}, func(c *crew) { c.first.Wait() })
	owe("Done that has run", "", func(c *crew) {
		c.last.Add(1)
		func() { defer c.last.Done() }()
		rest()
	}, func(c *crew) { c.last.Wait() })
}

func channelsThatAreDue() {
	globalSlots <- struct{}{}
	takeSlot := func(c *crew) { c.slots <- struct{}{} }
	owe("deferred close", "close", func(c *crew) {
		defer close(c.out)
		rest()
	}, func(c *crew) { <-c.out })
	owe("deferred send of a reassigned variable", "send", func(c *crew) {
		reply := c.in
		defer func() { reply <- 1 }()
		reply = c.out
		rest()
	}, func(c *crew) { <-c.out })
	owe("slot in a literal", "receive", func(c *crew) {
		defer func() { <-c.slots }()
		rest()
	}, takeSlot)
	owe("slot in a method's helper", "receive", func(c *crew) {
		defer c.leave()
		rest()
	}, takeSlot)
	owe("global slot", "receive", func(*crew) {
		defer func() { <-globalSlots }()
		rest()
	}, func(*crew) { globalSlots <- struct{}{} })
	owe("another captured channel", "", func(c *crew) {
		in, out := c.in, c.out
		defer func() {
			println(len(in))
			close(out)
		}()
		rest()
	}, func(c *crew) { <-c.in })
}
