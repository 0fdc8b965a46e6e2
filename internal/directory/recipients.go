package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/address"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/problem"
)

// PutRecipient makes or replaces a recipient.
func (d *Directory) PutRecipient(ctx context.Context, who access.Principal, r *Recipient) error {
	region, err := d.placeInUnits(ctx, who, r)
	if err != nil {
		return err
	}
	r.Email, r.Phone = strings.TrimSpace(r.Email), strings.TrimSpace(r.Phone)
	err = cmp.Or(
		normalise("email", &r.Email, address.Email),
		normalise("phone", &r.Phone, func(text string) (string, error) { return address.Phone(text, region) }),
		normalise("locale", &r.Locale, Locale),
		normalise("timeZone", &r.TimeZone, zoneName),
		d.checkLinks(ctx, who, r),
	)
	if err != nil {
		return err
	}
	return d.store.ChangeRecipient(ctx, r.Ref(), func(present *Recipient) (*Recipient, error) {
		return r, mayWrite(who, present)
	})
}

// placeInUnits settles the recipient's business units, and returns the first phone region among them.
func (d *Directory) placeInUnits(ctx context.Context, who access.Principal, r *Recipient) (string, error) {
	if len(r.BusinessUnits) == 0 {
		r.BusinessUnits = []string{""}
	}
	var region string
	var units []string
	for i, named := range r.BusinessUnits {
		id, err := who.Unit(named)
		if err == nil {
			err = d.RequireUnit(ctx, id)
		}
		if err != nil {
			return "", problem.Within(problem.Item("businessUnits", i), err)
		}
		unit, err := d.Unit(ctx, who, id)
		if err != nil {
			return "", err
		}
		if region = cmp.Or(region, unit.Region); !slices.Contains(units, id) {
			units = append(units, id)
		}
	}
	r.BusinessUnits = units
	return region, nil
}

// checkLinks lets a link point to someone not yet stored, since hosts sync in any order.
func (d *Directory) checkLinks(ctx context.Context, who access.Principal, r *Recipient) error {
	for i, link := range r.Links {
		r.Links[i] = link.OrAccount()
	}
	if who.IsInstallation() || len(r.Links) == 0 {
		return nil
	}
	linked, err := d.store.Recipients(ctx, r.Links)
	for i, link := range r.Links {
		if other := linked[link]; other != nil && !other.In(r.BusinessUnits[0]) {
			return problem.Within(problem.Item("links", i), who.RequireInstallation("link recipients across business units"))
		}
	}
	return err
}

func mayWrite(who access.Principal, present *Recipient) error {
	if present != nil && slices.ContainsFunc(present.BusinessUnits, func(unit string) bool { return !who.Sees(unit) }) {
		return who.RequireInstallation("change a recipient that is not this business unit's alone")
	}
	return nil
}

// DeleteRecipient removes a recipient. Its messages stay on record.
func (d *Directory) DeleteRecipient(ctx context.Context, who access.Principal, ref Ref) error {
	return d.store.ChangeRecipient(ctx, ref, func(present *Recipient) (*Recipient, error) {
		if !isVisible(who, present) {
			return nil, problem.NotFound("recipient %s", ref)
		}
		return nil, mayWrite(who, present)
	})
}

// Recipient returns what the caller may see of one recipient.
func (d *Directory) Recipient(ctx context.Context, who access.Principal, ref Ref) (*Recipient, error) {
	found, err := d.store.Recipients(ctx, []Ref{ref})
	if err != nil || !isVisible(who, found[ref]) {
		return nil, cmp.Or[error](err, problem.NotFound("recipient %s", ref))
	}
	return found[ref], d.keepOwnSide(ctx, who, found[ref])
}

// Recipients lists what the caller may see of the recipients that match.
func (d *Directory) Recipients(ctx context.Context, who access.Principal, f Filter, p page.Request) (page.Of[*Recipient], error) {
	var err error
	if f.BusinessUnit, err = who.Narrow(f.BusinessUnit); err != nil {
		return page.Of[*Recipient]{}, err
	}
	listed, err := d.store.ListRecipients(ctx, f, p)
	if err != nil {
		return listed, err
	}
	return listed, d.keepOwnSide(ctx, who, listed.Items...)
}

func isVisible(who access.Principal, r *Recipient) bool {
	return r != nil && slices.ContainsFunc(r.BusinessUnits, who.Sees)
}

// keepOwnSide removes the units, sites and links that belong to business units other than the caller's.
func (d *Directory) keepOwnSide(ctx context.Context, who access.Principal, recipients ...*Recipient) error {
	if who.IsInstallation() {
		return nil
	}
	unit, _ := who.Unit("")
	var links []Ref
	for _, r := range recipients {
		links = append(links, r.Links...)
	}
	linked, err := d.store.Recipients(ctx, links)
	for _, r := range recipients {
		shared := len(r.BusinessUnits) > 1
		r.Links = slices.DeleteFunc(r.Links, func(link Ref) bool { return !r.Shows(linked[link], unit) })
		r.BusinessUnits = []string{unit}
		r.Sites = slices.DeleteFunc(r.Sites, func(id string) bool {
			if !shared {
				return false
			}
			site, siteErr := d.store.Site(ctx, unit, id)
			err = cmp.Or(err, siteErr)
			return site == nil
		})
	}
	return err
}
