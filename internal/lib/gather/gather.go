// Package gather lets callers who come together share one piece of work, such as a read of the database.
package gather

import (
	"runtime"
	"sync"

	"github.com/tidings/tidings/internal/lib/panics"
)

// Batches has no timer: whoever comes while one batch has the turn joins the next. The zero value is ready.
type Batches[T any] struct {
	mu sync.Mutex
	// latest is the batch that has the turn, or waits for it.
	latest *batch[T]
}

type batch[T any] struct {
	items []T
	// isSealed says that its work has begun. The next may begin once passed is closed.
	isSealed bool
	passed   chan struct{}
	done     chan struct{}
	err      error
}

// Do returns once some caller's work has been done on a batch with the item in it, and gives its error.
// The work may pass the turn on before it ends.
func (b *Batches[T]) Do(item T, work func(items []T, passTurn func()) error) error {
	joined, turn, isFirst := b.join(item)
	if !isFirst {
		<-joined.done
		return joined.err
	}
	defer close(joined.done)
	runtime.Gosched() // so that those who woke with us can join
	if turn != nil {
		<-turn
	}
	passTurn := sync.OnceFunc(func() { close(joined.passed) })
	defer passTurn()
	items := b.seal(joined)
	joined.err = panics.Catch(func() error { return work(items, passTurn) })
	return joined.err
}

// join gives the first of a batch the turn to wait for, unless no batch has come before.
func (b *Batches[T]) join(item T) (joined *batch[T], turn <-chan struct{}, isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest != nil {
		turn = b.latest.passed
	}
	isFirst = b.latest == nil || b.latest.isSealed
	if isFirst {
		b.latest = &batch[T]{passed: make(chan struct{}), done: make(chan struct{})}
	}
	b.latest.items = append(b.latest.items, item)
	return b.latest, turn, isFirst
}

func (b *Batches[T]) seal(joined *batch[T]) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := joined.items
	joined.items, joined.isSealed = nil, true
	return items
}
