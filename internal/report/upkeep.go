package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/page"
)

// ExpireFiles deletes the files of those among the next runs that ended before a time. It returns the place to go on after, or "" at the end.
func (s *Service) ExpireFiles(ctx context.Context, before time.Time, after string) (next string, err error) {
	names, err := s.Blobs.Names(ctx, blobPrefix, after, page.DefaultLimit)
	var old []string
	for _, next = range names {
		r, runErr := s.Reports.Run(ctx, next[len(blobPrefix):])
		if err = cmp.Or(err, runErr); r != nil && r.Status != Pending && !slices.ContainsFunc(r.Attempts, func(a Attempt) bool { return !a.StartedAt.Before(before) }) {
			old = append(old, next)
		}
	}
	return next, cmp.Or(err, s.Blobs.Delete(ctx, old))
}

// EraseSubscriber takes someone out of every subscription, and out of the runs, which are kept.
func (s *Service) EraseSubscriber(ctx context.Context, is func(notify.Entry) bool) error {
	strike := func(c *Contents) bool {
		before := len(c.Subscribers)
		c.Subscribers = slices.DeleteFunc(c.Subscribers, is)
		return len(c.Subscribers) < before
	}
	subscriptions, err := page.Collect(func(p page.Request) (page.Of[*Subscription], error) { return s.Reports.Subscriptions(ctx, "", p) })
	for _, sub := range subscriptions {
		if strike(&sub.Contents) {
			err = cmp.Or(err, s.Reports.PutSubscription(ctx, sub))
		}
	}
	return cmp.Or(err, page.Each(func(p page.Request) (page.Of[*Run], error) { return s.Reports.Runs(ctx, Filter{}, p) }, func(runs []*Run) (err error) {
		for _, r := range runs {
			for err == nil && strike(&r.Contents) {
				if _, err = s.Reports.WriteRun(ctx, r); err == nil {
					r, err = s.Reports.Run(ctx, r.ID) // another writer may have been first
				}
			}
		}
		return err
	}))
}
