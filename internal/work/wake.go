package work

import (
	"context"
	"maps"
	"math"
	"time"
)

// Wake makes up to limit items that wait for a condition due now.
func (l *List) Wake(ctx context.Context, condition string, limit int) error {
	if err := l.store.Wake(ctx, condition, limit, time.Now()); err != nil {
		return err
	}
	return l.survey(ctx)
}

// WakePatient wakes all that wait for a condition, now and again after a lease.
// The second time is for an item that was on its way to being parked, and would not look again by itself.
func (l *List) WakePatient(ctx context.Context, condition string) error {
	l.mu.Lock()
	l.echoes[condition] = time.Now().Add(l.lease)
	l.mu.Unlock()
	return l.Wake(ctx, condition, math.MaxInt32)
}

func (l *List) echoWakes(ctx context.Context) {
	for Pause(ctx, l.lease) {
		l.mu.Lock()
		echoes := maps.Clone(l.echoes)
		l.mu.Unlock()
		for condition, at := range echoes {
			if at.After(time.Now()) || l.Wake(ctx, condition, math.MaxInt32) != nil { // the pump reports a store that is away
				continue
			}
			l.mu.Lock()
			if l.echoes[condition].Equal(at) {
				delete(l.echoes, condition)
			}
			l.mu.Unlock()
		}
	}
}
