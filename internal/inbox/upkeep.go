package inbox

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/work"
)

const (
	retentionMonths = 3
	// bodyGrace is far longer than a writer takes from keeping a body to storing its message.
	bodyGrace   = 6 * time.Hour
	sweepBatch  = 500
	expireEvery = time.Hour
	scanEvery   = 24 * time.Hour
)

// KeepUp deletes old messages each hour, and makes each scan once a day, until ctx ends.
func (s *Service) KeepUp(ctx context.Context, marks work.Bookmarks, log *slog.Logger) {
	scans := []work.Scan{
		{Name: "inbox-backfill", Every: scanEvery, Step: func(ctx context.Context, after string) (string, error) {
			return s.Store.Backfill(ctx, after, 4*sweepBatch)
		}},
		{Name: "inbox-counters", Every: scanEvery, Step: func(ctx context.Context, after string) (string, error) {
			return s.Store.Recount(ctx, after, sweepBatch/5)
		}},
		{Name: "inbox-retention", Every: expireEvery, Step: func(ctx context.Context, _ string) (string, error) {
			if more, err := s.Expire(ctx, time.Now()); !more {
				return "", err
			}
			return "more", nil
		}},
		{Name: "inbox-bodies", Every: scanEvery, Step: func(ctx context.Context, after string) (string, error) {
			return s.SweepBodies(ctx, after, time.Now())
		}},
	}
	work.KeepScanning(ctx, scans, marks, log)
}

// Expire deletes a batch of the unsaved messages that are too old at a time. One that is saved meanwhile has another ETag, and stays.
func (s *Service) Expire(ctx context.Context, at time.Time) (more bool, err error) {
	expired, err := s.Store.Expired(ctx, at.AddDate(0, -retentionMonths, 0), sweepBatch)
	if err != nil {
		return false, err
	}
	deleted, err := s.Store.Delete(ctx, expired)
	s.publishUpdates(expired, deleted)
	return err == nil && len(expired) == sweepBatch, err
}

// SweepBodies deletes those of the next bodies that no message has, and that no writer has kept lately.
func (s *Service) SweepBodies(ctx context.Context, after string, at time.Time) (string, error) {
	names, err := s.Blobs.Names(ctx, BodyPrefix, after, sweepBatch)
	if len(names) == 0 {
		return "", err
	}
	last := names[len(names)-1]
	referenced, err := s.Store.Referenced(ctx, names)
	if err != nil {
		return "", err
	}
	orphans := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(referenced, name) })
	return last, s.Blobs.DeleteUnkept(ctx, orphans, at.Add(-bodyGrace))
}
