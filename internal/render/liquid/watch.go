package liquid

import "slices"

// Watch notes what runs read of their scope. A run in a scope that agrees on all of that goes the same way.
type Watch struct {
	Reads []Read
	// Bytes is the output of all the runs.
	Bytes int
	// Inspects is set by a caller that goes on to look into the output, which makes no further read a glance.
	Inspects bool

	// next is the read whose first name is about to be looked up.
	next Read
}

// Read is a value that a run looked at. It may also be of a variable that the template set itself.
type Read struct {
	Path []string
	// IsGlance says that the value was only shown, or tested for being there. What a text says then changes nothing.
	IsGlance bool
}

// expect is told of a term that is evaluated next.
func (w *Watch) expect(t term, isGlance bool) {
	if w == nil || w.next.Path != nil {
		return
	}
	if call, isCall := t.(*filterCall); isCall && call.filter.onlyTests {
		t = call.input
	}
	path := (&useFinder{}).pathOf(t, surroundings{})
	// These steps may ask about the value before them, and not for one of its fields.
	isAboutWhole := func(step string) bool {
		return step == EachItem || step == "size" || step == "first" || step == "last"
	}
	if len(path) > 1 {
		if i := slices.IndexFunc(path[1:], isAboutWhole); i >= 0 {
			path, isGlance = path[:i+1], false
		}
	}
	w.next = Read{Path: path, IsGlance: isGlance && !w.Inspects}
}

// note is told of each name that is looked up.
func (w *Watch) note(name string) {
	if w == nil {
		return
	}
	read := w.next
	w.next = Read{}
	if read.Path == nil || read.Path[0] != name {
		read = Read{Path: []string{name}}
	}
	isKnown := func(r Read) bool { return r.IsGlance == read.IsGlance && slices.Equal(r.Path, read.Path) }
	if !slices.ContainsFunc(w.Reads, isKnown) {
		w.Reads = append(w.Reads, read)
	}
}
