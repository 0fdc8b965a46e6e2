// Package queue carries batches of work to the workers of a stage.
// It may lose or repeat one, because the ready list is the truth.
package queue

import (
	"context"
	"slices"
)

// Queue carries small JSON bodies by topic.
type Queue interface {
	Send(ctx context.Context, topic string, body []byte) error
	// Receive passes on what is sent to the topics until ctx ends. Handle must return promptly.
	Receive(ctx context.Context, topics []string, handle func(body []byte)) error
}

// Memory is the queue of a single process, which has one receiver.
type Memory struct {
	envelopes chan envelope
}

type envelope struct {
	topic string
	body  []byte
}

// NewMemory returns an empty queue.
func NewMemory() *Memory { return &Memory{envelopes: make(chan envelope, 64)} }

// Send implements Queue.
func (q *Memory) Send(ctx context.Context, topic string, body []byte) error {
	select {
	case q.envelopes <- envelope{topic, body}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Receive implements Queue.
func (q *Memory) Receive(ctx context.Context, topics []string, handle func(body []byte)) error {
	for {
		select {
		case e := <-q.envelopes:
			if slices.Contains(topics, e.topic) {
				handle(e.body)
			}
		case <-ctx.Done():
			return nil
		}
	}
}
