// Package redis carries realtime events between processes on a Redis Stream.
package redis

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/tidings/tidings/internal/realtime"
)

const batchSize = 2000

// Stream implements realtime.Log.
type Stream struct {
	client    *redis.Client
	key       string
	retention realtime.Retention
}

// ErrURL leaves out the URL, which may hold a password.
var ErrURL = errors.New("must be a URL such as redis://cache:6379")

// Open does not connect yet, since a server must start while Redis is down.
func Open(url, environment string, r realtime.Retention) (*Stream, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, ErrURL
	}
	// A retry of the client's own would repeat events, and hide a restart.
	options.MaxRetries, options.DialerRetries, options.DialTimeout = -1, 1, 2*time.Second
	return &Stream{redis.NewClient(options), "tidings:" + environment + ":user-message-inbox:events", r}, nil
}

func init() { logging.Disable() } // the hub reports an outage once

// Close releases the connections.
func (s *Stream) Close() { _ = s.client.Close() }

// Ping implements realtime.Log.
func (s *Stream) Ping(ctx context.Context) error { return s.client.Ping(ctx).Err() }

// Append implements realtime.Log.
func (s *Stream) Append(ctx context.Context, events []realtime.Event) error {
	for batch := range slices.Chunk(events, batchSize) {
		pipe := s.client.Pipeline()
		for _, e := range batch {
			pipe.XAdd(ctx, &redis.XAddArgs{Stream: s.key, Values: []string{"name", e.Name, "topic", e.Topic, "unit", e.Unit, "data", e.Data}})
		}
		// One command trims by length or by age, never both.
		pipe.XTrimMaxLen(ctx, s.key, int64(s.retention.MaxEntries))
		pipe.XTrimMinID(ctx, s.key, strconv.FormatInt(max(time.Now().Add(-s.retention.MaxAge).UnixMilli(), 0), 10))
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

var errTrimmed = errors.New("the stream was trimmed past the last event that was read")

// Follow implements realtime.Log. It uses no consumer group, since every process reads every event.
func (s *Stream) Follow(ctx context.Context, restart, take func([]realtime.Event)) error {
	kept, err := s.readAll(ctx)
	if err != nil {
		return err
	}
	last := kept[len(kept)-1].ID
	for restart(kept); ctx.Err() == nil; {
		read, err := s.client.XRead(ctx, &redis.XReadArgs{Streams: []string{s.key, last}, Count: batchSize, Block: time.Second}).Result()
		if errors.Is(err, redis.Nil) {
			continue
		} else if err != nil {
			return err
		}
		// A read skips in silence over what was trimmed. If our last entry is still there, nothing was.
		if still, err := s.client.XRangeN(ctx, s.key, last, last, 1).Result(); len(still) == 0 {
			return errors.Join(err, errTrimmed)
		}
		events := eventsOf(read[0].Messages)
		last = events[len(events)-1].ID
		take(events)
	}
	return ctx.Err()
}

// readAll first adds a mark, so that even a new stream has a place to go on from.
func (s *Stream) readAll(ctx context.Context) (all []realtime.Event, err error) {
	mark, err := s.client.XAdd(ctx, &redis.XAddArgs{Stream: s.key, Values: []string{"name", ""}}).Result()
	for until := mark; err == nil && len(all) < s.retention.MaxEntries; {
		var entries []redis.XMessage
		if entries, err = s.client.XRevRangeN(ctx, s.key, until, "-", batchSize).Result(); len(entries) == 0 {
			break
		}
		all, until = append(all, eventsOf(entries)...), "("+entries[len(entries)-1].ID
	}
	if slices.Reverse(all); err == nil && len(all) == 0 {
		err = errTrimmed
	}
	return all, err
}

func eventsOf(entries []redis.XMessage) []realtime.Event {
	events := make([]realtime.Event, len(entries))
	for i, entry := range entries {
		field := func(name string) string {
			text, _ := entry.Values[name].(string)
			return text
		}
		digits, _, _ := strings.Cut(entry.ID, "-")
		ms, _ := strconv.ParseInt(digits, 10, 64)
		events[i] = realtime.Event{ID: entry.ID, At: time.UnixMilli(ms), Name: field("name"), Topic: field("topic"), Unit: field("unit"), Data: field("data")}
	}
	return events
}
