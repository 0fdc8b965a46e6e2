package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/tidings/tidings/internal/clock"
	"github.com/tidings/tidings/internal/work"
)

const (
	bulletinEvery = 2 * time.Second
	// bulletinLife lets the outage that a process reported lapse when that process dies.
	bulletinLife = 3 * bulletinEvery
)

// ShareOutages tells other processes of this one's outages and suspensions, and hears of theirs, until ctx ends. It follows Start.
func (d *Distributor) ShareOutages(ctx context.Context, board work.Bookmarks) {
	heard := map[*station]time.Time{}
	for work.Pause(ctx, bulletinEvery) {
		for _, s := range d.stations {
			if s.postBulletins(ctx, board, heard) == nil { // the ready list reports a database that is away
				s.readBulletins(ctx, board, heard)
			}
		}
	}
}

func (s *station) bulletins() (outage, suspension string) {
	return "outage:" + s.route.Name, "suspension:" + s.route.Name
}

func (s *station) postBulletins(ctx context.Context, board work.Bookmarks, heard map[*station]time.Time) (err error) {
	outage, suspension := s.bulletins()
	s.mu.Lock()
	cause := s.suspension
	s.suspension = ""
	s.mu.Unlock()
	if cause != "" {
		heard[s] = clock.Now()
		err = board.SetBookmark(ctx, suspension, work.Bookmark{Place: cause, FinishedAt: heard[s]})
	}
	if own := s.health(); !own.Available {
		report, _ := json.Marshal(own)
		err = cmp.Or(err, board.SetBookmark(ctx, outage, work.Bookmark{Place: string(report), FinishedAt: clock.Now()}))
	}
	return err
}

func (s *station) readBulletins(ctx context.Context, board work.Bookmarks, heard map[*station]time.Time) {
	outage, suspension := s.bulletins()
	if b, _ := board.Bookmark(ctx, suspension); time.Since(b.FinishedAt) < bulletinLife && b.FinishedAt.After(heard[s]) {
		heard[s] = b.FinishedAt
		s.suspend(b.Place)
	}
	var reported Health
	if b, _ := board.Bookmark(ctx, outage); time.Since(b.FinishedAt) < bulletinLife {
		_ = json.Unmarshal([]byte(b.Place), &reported) // what cannot be read is no outage
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.elsewhere = reported
}

// sharedHealth is this process's own, unless only another has an outage.
func (s *station) sharedHealth() Health {
	own := s.health()
	s.mu.Lock()
	defer s.mu.Unlock()
	if own.Available && !s.elsewhere.DownSince.IsZero() {
		return s.elsewhere
	}
	return own
}
