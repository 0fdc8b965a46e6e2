package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/problem"
)

func (s *Console) holdRoutes() {
	s.form("/messages/holds", login.Viewer, showHolds, placeHold)
	s.action("/messages/holds/lift", login.Operator, liftHold)
}

// holds returns those that can stop the business unit's messages and that the user may know of.
func (c *call) holds(ctx context.Context) ([]delivery.Hold, error) {
	all, err := c.Holds.List(ctx, c.widest())
	return slices.DeleteFunc(all, func(h delivery.Hold) bool { return h.BusinessUnit != "" && h.BusinessUnit != c.unit.ID }), err
}

func showHolds(ctx context.Context, c *call) (answer, error) {
	holds, holdsErr := c.holds(ctx)
	types, err := c.typeOptions(ctx)
	providers := mapped(c.Providers(), func(h delivery.Health) option { return option{h.Name, h.Name} })
	return view{"Holds", c.holdsPage(holds, types, providers)}, cmp.Or(holdsErr, err)
}

func placeHold(ctx context.Context, c *call) (answer, error) {
	var request delivery.HoldRequest
	if err := c.read(c.form.values, &request); err != nil {
		return nil, err
	}
	request.BusinessUnit = either(c.form.get("everywhere") == "", c.unit.ID, "")
	hold, err := c.Holds.Place(ctx, c.widest(), request)
	return changed(c.here(), "Placed a hold", scopeOf(hold)).everywhere(hold.BusinessUnit == ""), err
}

func liftHold(ctx context.Context, c *call) (answer, error) {
	holds, err := c.holds(ctx)
	i := slices.IndexFunc(holds, func(h delivery.Hold) bool { return h.ID == c.query.Get("id") })
	if i < 0 {
		return nil, cmp.Or[error](err, problem.NotFound("the hold"))
	}
	lifted := changed(c.url("/messages/holds"), "Lifted the hold", scopeOf(holds[i])).everywhere(holds[i].BusinessUnit == "")
	return lifted, c.Holds.Lift(ctx, c.widest(), holds[i].ID)
}

func scopeOf(h delivery.Hold) string {
	return either(h.Type == "", "All messages", "Messages of the type "+h.Type) + either(h.Provider == "", "", " through "+h.Provider) +
		either(h.BusinessUnit == "", ", in every business unit", "")
}
