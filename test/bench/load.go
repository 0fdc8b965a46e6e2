package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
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

// In the default layout this comes to about 4 KB on the wire.
const invoiceType = `{"name": "Invoice", "category": "billing", "channels": {"email": {"subject": "Invoice {{ number }}",
"markdown": "# Your invoice is ready\n\nHello {{ recipient.name }},\n\nInvoice {{ number }} comes to **{{ total | number: 2 }} USD**. It covers the days booked last month, meals, and the outings that you agreed to. The full list is on the invoice itself, which you can read, download and pay from your account.\n\n[View and pay]({{ url }} \"button\")\n\nIf you pay by direct debit there is nothing to do: we will collect the amount on the due date, and send a receipt once it has arrived. If you pay by transfer, please give the invoice number as the reference, so that we can match it to your account.\n\nIf something looks wrong, or you need more time, write to us. We are glad to help."}}}`

// load drives one server.
type load struct {
	url    string
	sink   *sink
	client *http.Client
	posted atomic.Int64
}

func (l *load) call(method, path, idempotencyKey, body string) error {
	request, err := http.NewRequest(method, l.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+adminKey)
	request.Header.Set("Idempotency-Key", idempotencyKey)
	response, err := l.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, answer)
	}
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
	return errors.Join(l.call(http.MethodPut, "/v1/types/invoice", "", invoiceType), inParallel(recipients, func(i int) error {
		return l.call(http.MethodPut, fmt.Sprint("/v1/recipients/account/", i), "", fmt.Sprintf(`{"name": "Parent %d", "email": %q}`, i, addressOf(i)))
	}))
}

// notify posts as a careful host would: to someone in the directory, with a source and an idempotency key.
func (l *load) notify(account int) error {
	n := l.posted.Add(1)
	return l.call(http.MethodPost, "/v1/notifications", fmt.Sprint("invoice-", n), fmt.Sprintf(
		`{"type": "invoice", "source": {"type": "invoice", "id": %[1]d}, "to": {"id": %d}, "data": {"number": "INV-%[1]d", "total": 1240.5, "url": "https://example.com/invoices/%[1]d"}}`,
		n, account))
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
func (l *load) throughput(count int) (rate float64, bytesEach int64, err error) {
	messages, bytes, started := l.sink.messages.Load(), l.sink.bytes.Load(), time.Now()
	const stride = 7919 // a prime, so that neighbours in time are not neighbours in an index
	if err = inParallel(count, func(i int) error { return l.notify(i * stride % recipients) }); err == nil {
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
		posts.Go(func() error { return l.notify(i) })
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
