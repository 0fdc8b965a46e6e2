package plan

import (
	"strings"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/render"
	"github.com/tidings/tidings/internal/tracklink"
)

// Sending is what makes a message that is sent differ from a preview of it.
type Sending struct {
	Message string
	// Untracked is for a reader who refuses tracking.
	Untracked bool

	watch *render.Watch
}

// Tracking returns what the chunk's emails report, of readers who allow it. A campaign's test reports nothing.
func (c *Composer) Tracking() catalog.Tracking {
	switch {
	case c.Plan.Sensitive, c.Plan.IsCampaignTest():
		return catalog.Tracking{}
	case c.Plan.Tracking != nil:
		return *c.Plan.Tracking
	}
	return c.Kit.Tracking()
}

func (c *Composer) namedInLink(channel catalog.Channel, sending Sending) string {
	if c.Plan.CountsUnsubscribes && channel == catalog.Email && !c.Plan.IsCampaignTest() {
		return sending.Message
	}
	return ""
}

func (c *Composer) trackingFor(target *Target, channel catalog.Channel, sending Sending) *render.Tracking {
	wanted := c.Tracking()
	if !wanted.IsOn() || channel != catalog.Email || sending.Message == "" || sending.Untracked {
		return nil
	}
	addressOf := func(to render.Target) string {
		link := tracklink.Link{Message: sending.Message, Variant: target.Variant, CountsOpens: wanted.Opens, Target: to}
		return c.trackedLinks.URL(link, c.Plan.FrozenAt)
	}
	tracking := &render.Tracking{}
	if wanted.Opens {
		tracking.Picture = addressOf("")
	}
	if wanted.Clicks {
		tracking.Link = func(to string) string {
			if c.IsWayOut(to) {
				return ""
			}
			return addressOf(render.Target(to))
		}
	}
	return tracking
}

// IsWayOut reports whether an address unsubscribes, here or at the author's own site. Such a link is never tracked.
func (c *Composer) IsWayOut(address string) bool {
	return strings.Contains(address, c.links.Prefix()) || strings.Contains(strings.ToLower(address), "unsubscribe")
}

// TargetOf finds an address among the links of the email at a position, to tell its values from its author's text.
// One that is not there counts as all one value.
func (c *Composer) TargetOf(position int, address string) render.Target {
	found := render.ValueTarget(address)
	target, choice := &c.Targets[position], c.Choose(position, catalog.Email)
	scope := c.scopeFor(target, choice, c.links.Prefix())
	scope.Tracking = &render.Tracking{Link: func(to string) string {
		if render.Target(to).URL() == render.ValueTarget(address).URL() {
			found = render.Target(to)
		}
		return ""
	}}
	_, _ = choice.Render(scope) // an email that cannot be made has no links
	return found
}
