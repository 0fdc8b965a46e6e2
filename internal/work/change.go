package work

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/tidings/tidings/internal/lib/ids"
)

// changeLeases is how many leases a change's rows wait before they fall due unprompted. It may take half as long.
const changeLeases = 4

// AddAround makes a change that leaves work to do, so that the work is never without its rows.
// They are added first, under keys of their own, and wait until the change is stored or never will be.
func (l *List) AddAround(ctx context.Context, items []Item, change func(context.Context) error) error {
	changeWindow := changeLeases * l.lease
	condition := "change:" + ids.New()
	deadline := time.Now().Add(changeWindow)
	for i := range items {
		items[i].Key = condition + ":" + cmp.Or(items[i].Key, items[i].Subject)
		items[i].NotBefore = deadline
		items[i].WaitsFor = condition
	}
	if err := l.Add(ctx, items...); err != nil {
		return err
	}
	inTime, cancel := context.WithDeadline(ctx, deadline.Add(-changeWindow/2))
	defer cancel()
	if err := change(inTime); err != nil {
		return err
	}
	return l.Wake(context.WithoutCancel(ctx), condition, math.MaxInt32)
}
