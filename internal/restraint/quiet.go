package restraint

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/schedule"
)

// QuietHours makes messages wait for the end of their recipient's quiet hours, or else their business unit's.
type QuietHours struct {
	People directory.Store
}

// Check implements delivery.Gate.
func (g QuietHours) Check(ctx context.Context, candidates []*delivery.Candidate) (err error) {
	var unit *directory.Unit
	for _, c := range candidates {
		if c.Composer == nil {
			continue
		}
		if unit == nil || unit.ID != c.BusinessUnit {
			if unit, err = g.People.Unit(ctx, c.BusinessUnit); unit == nil {
				return err
			}
		}
		hours := cmp.Or(c.Target.QuietHours, unit.QuietHours)
		if !hours.Covers(string(c.Channel)) || isPressing(c) {
			continue
		}
		zone := directory.Zone(cmp.Or(c.Target.TimeZone, unit.TimeZone))
		now := time.Now()
		if start, end := schedule.DailySpan(hours.From.SinceMidnight(), hours.To.SinceMidnight(), now, zone); start.After(now) {
			c.RecheckAt(start)
		} else {
			c.Wait(delivery.ReasonQuietHours, fmt.Sprintf("%s to %s in %s", hours.From, hours.To, zone), end)
		}
	}
	return nil
}

// isPressing is also true of a sensitive message and a campaign's test, which someone has just asked for.
func isPressing(c *delivery.Candidate) bool {
	plan := &c.Composer.Plan
	return c.Restraints().Urgent || c.Sensitive || (plan.Campaign != "" && plan.Notification != "")
}
