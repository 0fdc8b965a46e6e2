package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/report"
	"github.com/tidings/tidings/internal/schedule"
)

func (s *Console) reportRoutes() {
	const one = "/reports/subscriptions/{id}"
	s.page("/reports", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		all, err := c.Reports.List(ctx, c.who, "", c.paging())
		return view{"Reports", c.reportsPage(all)}, err
	})
	s.form("/reports/new", login.Operator, showSubscription, saveSubscription)
	s.form(one, login.Viewer, showSubscription, saveSubscription)
	s.picker(one+"/choose", readerChoice)
	s.action(one+"/run", login.Operator, runReport)
	s.action(one+"/remove", login.Operator, removeSubscription)
	s.page("/reports/runs", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		runs, err := c.Reports.Runs(ctx, c.who, report.Filter{}, c.paging())
		return view{"Report runs", c.runsPage(runs)}, err
	})
	s.page("/reports/runs/{id}/file", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		file, err := c.Reports.File(ctx, c.who, c.id())
		return download(file), err
	})
	s.action("/reports/runs/{id}/retry", login.Operator, func(ctx context.Context, c *call) (answer, error) {
		_, err := c.Reports.Retry(ctx, c.who, c.id())
		return changed(c.cameFrom(), "Took up the run again", c.id()), err
	})
}

func (c *call) subscriptionURL(id, below string) string {
	return c.url("/reports/subscriptions/" + id + below)
}

// subscription returns the one that the path names, or a new one.
func (c *call) subscription(ctx context.Context) (*report.Subscription, error) {
	if c.id() == "" {
		year, month, _ := time.Now().In(c.zone()).Date()
		first := time.Date(year, month+1, 1, 7, 0, 0, 0, time.UTC)
		return &report.Subscription{Schedule: schedule.Schedule{RRule: "FREQ=MONTHLY", Start: first.Format(wallLayout)}}, nil
	}
	return c.Reports.Get(ctx, c.who, c.id())
}

type subscriptionForm struct {
	*report.Subscription
	reports, chosen []option
	runs            page.Of[*report.Run]
}

func showSubscription(ctx context.Context, c *call) (answer, error) {
	sub, err := c.subscription(ctx)
	if err != nil {
		return nil, err
	}
	c.form.see(sub.Edition)
	shown := *sub
	if recurrence, err := sub.Schedule.Parse(); err == nil && recurrence.Period == sub.Period {
		shown.Period = "" // so that it follows a change of the schedule
	}
	if start, ok := schedule.ParseWall(sub.Schedule.Start); ok {
		shown.Schedule.Start = start.Format(wallLayout)
	}
	c.fill(shown)
	v := subscriptionForm{Subscription: sub}
	offers, offersErr := c.Reports.Offers(ctx, c.who, page.Request{Limit: everything})
	v.reports = mapped(offers.Items, func(o report.Offer) option { return option{o.Key, o.Name} })
	if v.chosen, err = c.entryOptions(ctx, sub.Subscribers); err == nil && sub.ID != "" {
		v.runs, err = c.Reports.Runs(ctx, c.who, report.Filter{Subscription: sub.ID}, c.paging())
	}
	return view{cmp.Or(sub.Name, "New subscription"), c.subscriptionPage(v)}, cmp.Or(offersErr, err)
}

const maxReaders = 500

func saveSubscription(ctx context.Context, c *call) (answer, error) {
	before, err := c.subscription(ctx)
	if err != nil {
		return nil, err
	}
	sub := &report.Subscription{Lateness: before.Lateness, Schedule: schedule.Schedule{TimeZone: before.Schedule.TimeZone}}
	typed, err := c.typedEntries("addresses", maxReaders)
	if err = cmp.Or(c.form.stillSees(before.Edition), c.read(c.form.values, sub), err); err != nil {
		return nil, err
	}
	sub.BusinessUnit, sub.Subscribers = c.unit.ID, c.keptEntries(before.Subscribers)
	for _, e := range typed {
		if e.Email == "" {
			return nil, problem.Invalid("addresses", "a report goes by email, so it cannot go to %s", e.Phone)
		} else if !slices.ContainsFunc(sub.Subscribers, func(other notify.Entry) bool { return strings.EqualFold(other.Email, e.Email) }) {
			sub.Subscribers = append(sub.Subscribers, e)
		}
	}
	if err := c.putSubscription(ctx, sub); err != nil {
		return nil, err
	}
	return changed(c.subscriptionURL(sub.ID, either(c.form.get("then") == "choose", "/choose", "")), "Saved the subscription", sub.Name), nil
}

func (c *call) putSubscription(ctx context.Context, sub *report.Subscription) error {
	if len(sub.Subscribers) > maxReaders {
		return problem.Invalid("addresses", "a report may go to %d people", maxReaders)
	}
	_, err := c.Reports.Put(ctx, c.who, c.id(), sub)
	return err
}

func readerChoice(ctx context.Context, c *call) (*choosing, error) {
	sub, err := c.subscription(ctx)
	if err != nil {
		return nil, err
	}
	return &choosing{
		forWhat: sub.Name, back: c.subscriptionURL(sub.ID, ""), present: mapped(sub.Subscribers, refOf), kinds: append(slices.Clone(ownerKinds), option{string(directory.Contact), "Contact"}),
		add: func(more []*directory.Recipient) error {
			sub.Subscribers = append(sub.Subscribers, mapped(more, entryOf)...)
			return c.putSubscription(ctx, sub)
		},
	}, nil
}

func runReport(ctx context.Context, c *call) (answer, error) {
	run, err := c.Reports.RunNow(ctx, c.who, c.id(), "", report.Span{})
	if err != nil {
		return nil, err
	}
	return changed(c.subscriptionURL(c.id(), ""), "Started a run", run.Name), nil
}

func removeSubscription(ctx context.Context, c *call) (answer, error) {
	sub, err := c.subscription(ctx)
	if err != nil {
		return nil, err
	}
	return changed(c.url("/reports"), "Removed the subscription", sub.Name), c.Reports.Delete(ctx, c.who, sub.ID)
}
