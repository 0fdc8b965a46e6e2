package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	clients    = 32
	recipients = 5000
	adminKey   = "benchmark"
	patience   = 5 * time.Minute
)

// In the default layout this comes to about 3.3 KB on the wire.
const invoiceType = `{"name": "Invoice", "category": "billing", "channels": {"email": {"subject": "Invoice {{ number }}",
"markdown": "# Your invoice is ready\n\nHello {{ recipient.name }},\n\nInvoice {{ number }} comes to **{{ total | number: 2 }} USD**. It covers the days booked last month, meals, and the outings that you agreed to. The full list is on the invoice itself, which you can read, download and pay from your account.\n\n[View and pay]({{ url }} \"button\")\n\nIf you pay by direct debit there is nothing to do: we will collect the amount on the due date, and send a receipt once it has arrived. If you pay by transfer, please give the invoice number as the reference, so that we can match it to your account.\n\nIf something looks wrong, or you need more time, write to us. We are glad to help."}}}`

// load drives one server.
type load struct {
	*client
	sink   *sink
	posted atomic.Int64
}

func (l *load) do(call, body string) error {
	_, err := l.call(call, "", body)
	return err
}

func inParallel(count int, do func(i int) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range clients {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < count && err == nil; i = int(next.Add(1)) - 1 {
				err = do(i)
			}
			return err
		})
	}
	return group.Wait()
}

func addressOf(account int) string { return fmt.Sprintf("parent%d@example.com", account) }

func (l *load) prepare() error {
	return errors.Join(l.do("PUT /v1/types/invoice", invoiceType), inParallel(recipients, func(i int) error {
		return l.do(fmt.Sprint("PUT /v1/recipients/account/", i), fmt.Sprintf(`{"name": "Parent %d", "email": %q}`, i, addressOf(i)))
	}))
}

// notify posts to someone in the directory, about a source of its own.
func (l *load) notify(account int, withKey bool) error {
	n, header := l.posted.Add(1), ""
	if withKey {
		header = fmt.Sprint("Idempotency-Key: invoice-", n, "\r\n")
	}
	_, err := l.call("POST /v1/notifications", header, fmt.Sprintf(
		`{"type": "invoice", "source": {"type": "invoice", "id": %[1]d}, "to": {"id": %d}, "data": {"number": "INV-%[1]d", "total": 1240.5, "url": "https://example.com/invoices/%[1]d"}}`,
		n, account))
	return err
}

func (l *load) awaitArrivals(total int64) error {
	for deadline := time.Now().Add(patience); l.sink.messages.Load() < total; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%d messages never arrived", total-l.sink.messages.Load())
		}
	}
	return nil
}

// throughput is timed from the first request to the last arrival.
func (l *load) throughput(count int, withKeys bool) (rate float64, bytesEach int64, err error) {
	messages, bytes, started := l.sink.messages.Load(), l.sink.bytes.Load(), time.Now()
	const stride = 7919 // a prime, so that neighbours in time are not neighbours in an index
	if err = inParallel(count, func(i int) error { return l.notify(i*stride%recipients, withKeys) }); err == nil {
		err = l.awaitArrivals(messages + int64(count))
	}
	return float64(count) / time.Since(started).Seconds(), (l.sink.bytes.Load() - bytes) / int64(count), err
}

// latencies posts at a fixed rate, however slow the answers, and returns the sorted times from request to arrival.
func (l *load) latencies(perSecond, count int) ([]time.Duration, error) {
	var mu sync.Mutex
	arrivals := map[string]time.Time{}
	record := func(recipient string) {
		mu.Lock()
		defer mu.Unlock()
		arrivals[recipient] = time.Now()
	}
	l.sink.arrived.Store(&record)
	defer l.sink.arrived.Store(nil)
	before, started := l.sink.messages.Load(), time.Now()
	dueAt := func(i int) time.Time { return started.Add(time.Duration(i) * time.Second / time.Duration(perSecond)) }
	var posts errgroup.Group
	for i := range count {
		time.Sleep(time.Until(dueAt(i)))
		posts.Go(func() error { return l.notify(i, true) })
	}
	if err := posts.Wait(); err != nil {
		return nil, err
	}
	err := l.awaitArrivals(before + int64(count))
	mu.Lock()
	defer mu.Unlock()
	times := make([]time.Duration, count)
	for i := range times {
		times[i] = arrivals[addressOf(i)].Sub(dueAt(i))
	}
	slices.Sort(times)
	return times, err
}
