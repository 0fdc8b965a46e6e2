package cli

import (
	"testing"

	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/notify"
)

func TestWhatATraceWaitsFor(t *testing.T) {
	one := func(status delivery.Status, reason string) []*delivery.Trace {
		trace := &delivery.Trace{}
		trace.Status, trace.Reason = status, reason
		return []*delivery.Trace{trace}
	}
	sent, processing := one(delivery.Sent, ""), &notify.Summary{Status: notify.StatusProcessing}
	for name, c := range map[string]struct {
		traceResult
		waits bool
	}{
		"a recipient's first message":             {traceResult{}, true},
		"a message that is yet to go":             {traceResult{Items: one(delivery.Created, "")}, true},
		"a held message":                          {traceResult{Notification: processing, Items: one(delivery.Created, delivery.ReasonHeld)}, false},
		"a skipped notification":                  {traceResult{Notification: &notify.Summary{Status: "skipped"}}, false},
		"a notification past the messages listed": {traceResult{Notification: processing, Items: sent, NextCursor: "more"}, true},
		"a campaign whose first messages went":    {traceResult{Campaign: &campaign.Summary{Status: campaign.StatusSending}, Items: sent}, true},
		"a campaign to nobody":                    {traceResult{Campaign: &campaign.Summary{Status: campaign.StatusCompleted}}, false},
	} {
		if c.isUnderWay() != c.waits {
			t.Errorf("%s: waits is %t", name, !c.waits)
		}
	}
}
