package render

import (
	"slices"
	"strings"
)

var scriptSchemes = []string{"javascript:", "vbscript:", "data:"}

// linkStart follows the target of a link until its scheme is settled, as texts and values may spell one between them.
type linkStart struct {
	open   bool
	text   [len("javascript:")]byte
	length int
}

// passText takes the author's text before a slot.
func (l *linkStart) passText(text string) {
	if quote := strings.LastIndexByte(text, '"'); quote >= 0 {
		*l, text = linkStart{open: strings.HasSuffix(text[:quote], "href=")}, text[quote+1:]
	}
	l.add(text)
}

// admits takes a value, and refuses one that makes the link a script, alone or with the text after it.
func (l *linkStart) admits(value, after string) bool {
	if !l.open {
		return true
	}
	l.add(value)
	whole := *l
	whole.add(after)
	if !slices.ContainsFunc(scriptSchemes, func(scheme string) bool { return strings.EqualFold(scheme, string(whole.text[:whole.length])) }) {
		return true
	}
	l.open = false
	return false
}

// add reads as a browser does, which drops spaces before a URL and tabs and line breaks within it.
func (l *linkStart) add(text string) {
	for i := 0; l.open && i < len(text); i++ {
		if c := text[i]; c != '\t' && c != '\r' && c != '\n' && (c > ' ' || l.length > 0) {
			l.text[l.length] = c
			l.length++
			l.open = c != ':' && l.length < len(l.text)
		}
	}
}
