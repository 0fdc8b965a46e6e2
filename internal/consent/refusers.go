package consent

import (
	"context"
	"hash/maphash"

	"github.com/tidings/tidings/internal/directory"
)

// Refusers knows of whom no suppression or opt-out was stored when it was read. It takes a few of the others for
// refusers too, so it only says whom to ask the store about. Nil takes everyone for one.
type Refusers struct {
	seed maphash.Seed
	bits [refuserBits / 64]uint64
}

const (
	refuserBits = 1 << 22
	// maxRefusers leaves nine in ten of the bits clear.
	maxRefusers = refuserBits / 10
)

// ReadRefusers returns nil if that would take more than so many rows.
func ReadRefusers(ctx context.Context, store Store, unit string, rows int) (*Refusers, error) {
	r := &Refusers{seed: maphash.MakeSeed()}
	isAll, err := store.EachRefuser(ctx, unit, min(rows, maxRefusers), func(ref directory.Ref, address string) {
		r.add(ref.ID)
		r.add(address)
	})
	if err != nil || !isAll {
		return nil, err
	}
	return r, nil
}

// MayHave takes a folded address.
func (r *Refusers) MayHave(ref directory.Ref, address string) bool {
	return r == nil || r.has(ref.ID) || r.has(address)
}

func (r *Refusers) add(text string) {
	bit := maphash.String(r.seed, text) % refuserBits
	r.bits[bit/64] |= 1 << (bit % 64)
}

func (r *Refusers) has(text string) bool {
	bit := maphash.String(r.seed, text) % refuserBits
	return r.bits[bit/64]&(1<<(bit%64)) != 0
}
