package console

import (
	"context"
	"time"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/login"
)

func (s *Console) usageRoutes() {
	s.page("/sms", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		usage, err := c.Ledger.Usage(ctx, c.reach(), usageOf(c.month()), c.paging())
		return view{"SMS usage", c.usagePage(c.month(), usage)}, err
	})
	s.page("/sms/file", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		write, err := c.Ledger.Sheet(ctx, c.reach(), usageOf(c.month()))
		return sheet{"sms-usage-" + c.month().Format(monthLayout) + ".csv", write}, err
	})
}

const monthLayout = "2006-01"

// month returns the start of the one that the URL names, or of this one.
func (c *call) month() time.Time {
	month, err := time.ParseInLocation(monthLayout, c.query.Get("month"), c.zone())
	if now := time.Now().In(c.zone()); err != nil {
		return time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, c.zone())
	}
	return month
}

func usageOf(month time.Time) delivery.UsageQuery {
	return delivery.UsageQuery{From: month.Format(time.RFC3339), To: month.AddDate(0, 1, 0).Format(time.RFC3339)}
}
