package gate

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/provider"
	"github.com/tidings/tidings/internal/work"
)

const (
	maxHoldsPerUnit = 1000
	// maxNoteLength is for all the notes of one hold together.
	maxNoteLength = 1500
)

// HoldLifted is the condition of held messages that are seldom looked at, unless a hold is lifted.
const HoldLifted = "hold-lifted"

// HoldRequest says what to hold. All that it names must match.
type HoldRequest struct {
	BusinessUnit string `json:"businessUnit,omitempty" format:"id"`
	Type         string `json:"type,omitempty" format:"id"`
	Provider     string `json:"provider,omitempty" format:"id"`
	Reason       string `json:"reason,omitempty" maxLength:"300" doc:"A note for whoever finds the messages waiting."`
}

// Hold stops claims until it is lifted.
type Hold struct {
	ID string `json:"id"`
	HoldRequest
	ByInstallation bool      `json:"byInstallation" doc:"Only an installation key can lift it."`
	CreatedAt      time.Time `json:"createdAt"`
}

// HoldStore keeps the holds in force.
type HoldStore interface {
	// AddHold changes nothing if the id is taken.
	AddHold(ctx context.Context, h Hold) error
	// NoteHold replaces the note of a hold that is in force.
	NoteHold(ctx context.Context, id, note string) error
	DeleteHold(ctx context.Context, id string) error
	// Holds returns them all, oldest first. The caller must not change them.
	Holds(ctx context.Context) ([]Hold, error)
}

// Holds places and lifts holds, and is the gate that enforces them.
type Holds struct {
	Store  HoldStore
	Units  access.UnitChecker
	Types  *catalog.Catalog
	Router *provider.Router
	Ready  *work.List
}

// Place puts a hold in force. Placing the same one again returns the first, with the new note added.
func (h *Holds) Place(ctx context.Context, who access.Principal, request HoldRequest) (Hold, error) {
	var err error
	if request.BusinessUnit, err = who.Narrow(request.BusinessUnit); err != nil {
		return Hold{}, err
	}
	if err := h.validate(ctx, who, request); err != nil {
		return Hold{}, err
	}
	hold := Hold{HoldRequest: request, ByInstallation: who.IsInstallation(), CreatedAt: clock.Now()}
	hold.ID = ids.Derive(hold.BusinessUnit, hold.Type, hold.Provider, strconv.FormatBool(hold.ByInstallation))
	present, err := h.List(ctx, who)
	if err != nil {
		return Hold{}, err
	}
	if i := slices.IndexFunc(present, func(p Hold) bool { return p.ID == hold.ID }); i >= 0 {
		return h.addNote(ctx, present[i], request.Reason)
	}
	if !who.IsInstallation() && len(present) >= maxHoldsPerUnit {
		return Hold{}, problem.Invalid("", "a business unit may have %d holds", maxHoldsPerUnit)
	}
	return hold, h.Store.AddHold(ctx, hold)
}

func (h *Holds) addNote(ctx context.Context, hold Hold, note string) (Hold, error) {
	const between = "; "
	if note == "" || strings.Contains(between+hold.Reason+between, between+note+between) {
		return hold, nil
	}
	if hold.Reason != "" {
		note = hold.Reason + between + note
	}
	if utf8.RuneCountInString(note) > maxNoteLength {
		return Hold{}, problem.Invalid(
			"reason",
			"cannot be added: the hold is in force, and its notes may come to %d characters",
			maxNoteLength,
		)
	}
	hold.Reason = note
	return hold, h.Store.NoteHold(ctx, hold.ID, note)
}

func (h *Holds) validate(ctx context.Context, who access.Principal, request HoldRequest) error {
	if request.BusinessUnit+request.Type+request.Provider == "" {
		return problem.Invalid("businessUnit", "name a businessUnit, a type or a provider to hold")
	}
	if request.Provider != "" {
		if err := who.RequireInstallation("hold a provider"); err != nil {
			return err
		}
		if h.Router.Named(request.Provider) == nil {
			return problem.Invalid("provider", "no provider is named %q", request.Provider)
		}
	}
	if request.Type != "" && request.Type != catalog.SubmittedType {
		// A type that was removed may still have messages waiting.
		_, err := h.Types.Versions(
			ctx,
			who,
			catalog.Name{Kind: catalog.KindType, Key: request.Type},
			page.Request{Limit: 1},
		)
		if problem.Is(err, problem.CodeNotFound) {
			return problem.Invalid("type", "the catalog has no type %q", request.Type)
		}
		if err != nil {
			return err
		}
	}
	if request.BusinessUnit == "" {
		return nil
	}
	return problem.Within("businessUnit", h.Units.RequireUnit(ctx, request.BusinessUnit))
}

// List returns the holds that the caller may see.
func (h *Holds) List(ctx context.Context, who access.Principal) ([]Hold, error) {
	all, err := h.Store.Holds(ctx)
	return slices.DeleteFunc(slices.Clone(all), func(hold Hold) bool { return !who.Sees(hold.BusinessUnit) }), err
}

// Covering returns the holds that can stop a business unit's messages, the whole installation's among them.
func (h *Holds) Covering(ctx context.Context, who access.Principal, unit string) ([]Hold, error) {
	unit, err := who.Unit(unit)
	if err != nil {
		return nil, err
	}
	all, err := h.Store.Holds(ctx)
	return slices.DeleteFunc(slices.Clone(all), func(hold Hold) bool {
		if hold.BusinessUnit != "" {
			return hold.BusinessUnit != unit
		}
		if hold.Provider == "" || who.IsInstallation() {
			return false
		}
		route := h.Router.Named(hold.Provider)
		return route == nil || !route.IsFor(unit)
	}), err
}

// Lift ends a hold and wakes what waited.
func (h *Holds) Lift(ctx context.Context, who access.Principal, id string) error {
	visible, err := h.List(ctx, who)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(visible, func(hold Hold) bool { return hold.ID == id })
	if i < 0 {
		return problem.NotFound("hold %q", id)
	}
	if visible[i].ByInstallation && !who.IsInstallation() {
		return who.RequireInstallation("lift a hold that the installation placed")
	}
	if err := h.Store.DeleteHold(ctx, id); err != nil {
		return err
	}
	if err := h.Ready.WakePatient(ctx, HoldLifted); err != nil {
		return err
	}
	// A chunk names one condition though its messages may wait for several, so all are woken.
	return h.Ready.Wake(ctx, "", math.MaxInt32)
}

// Check implements Gate.
func (h *Holds) Check(ctx context.Context, candidates []*Candidate) error {
	holds, err := h.Store.Holds(ctx)
	for _, c := range candidates {
		if i := slices.IndexFunc(holds, func(hold Hold) bool { return hold.covers(c) }); i >= 0 {
			c.Verdict = Verdict{Reason: message.ReasonHeld, Detail: "hold " + holds[i].ID, WaitsFor: "hold"}
			if len(candidates) > work.Few && holds[i].Provider == "" && c.Campaign == "" {
				// In a burst, looking at each again within seconds would cost more than making it did.
				c.Verdict.WaitsFor = HoldLifted
				c.RecheckAt(time.Now().Add(min(max(time.Since(c.CreatedAt), 30*time.Second), 5*time.Minute)))
			}
		}
	}
	return err
}

func (h *Hold) covers(c *Candidate) bool {
	return (h.BusinessUnit == "" || h.BusinessUnit == c.BusinessUnit) &&
		(h.Type == "" || h.Type == c.Type) &&
		(h.Provider == "" || (c.Route != nil && h.Provider == c.Route.Name))
}
