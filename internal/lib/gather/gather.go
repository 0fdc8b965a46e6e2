// Package gather lets callers who come together share one piece of work, such as a read of the database.
package gather

import (
	"runtime"
	"sync"

	"github.com/tidings/tidings/internal/lib/panics"
)

// Batches has no timer: whoever comes while one batch has the turn joins the next. The zero value is ready.
type Batches[T any] struct {
	turn sync.Mutex

	mu sync.Mutex
	// open is the batch that items may still join.
	open *batch[T]
}

type batch[T any] struct {
	items []T
	done  chan struct{}
	err   error
}

// Do returns once some caller's work has been done on a batch with the item in it, and gives its error.
// The work may pass the turn on before it ends.
func (b *Batches[T]) Do(item T, work func(items []T, passTurn func()) error) error {
	joined, isFirst := b.join(item)
	if !isFirst {
		<-joined.done
		return joined.err
	}
	defer close(joined.done)
	runtime.Gosched() // so that those who woke with us can join
	b.turn.Lock()
	passTurn := sync.OnceFunc(b.turn.Unlock)
	defer passTurn()
	b.seal()
	joined.err = panics.Catch(func() error { return work(joined.items, passTurn) })
	return joined.err
}

func (b *Batches[T]) join(item T) (joined *batch[T], isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFirst = b.open == nil
	if isFirst {
		b.open = &batch[T]{done: make(chan struct{})}
	}
	b.open.items = append(b.open.items, item)
	return b.open, isFirst
}

func (b *Batches[T]) seal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open = nil
}
