package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/input"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/problem"
)

// difference is how one field of a version differs from the version before.
type difference struct {
	field string
	lines []udiff.Line
}

// fieldsOf gives each text of a definition, and each other value as JSON, under its path.
func fieldsOf(e *catalog.Entry) map[string]string {
	fields := map[string]string{}
	var flatten func(path string, node any)
	flatten = func(path string, node any) {
		object, isObject := node.(map[string]any)
		if !isObject {
			fields[path] = strings.TrimSuffix(valueOf(node), "\n") + "\n"
		}
		for name, child := range object {
			flatten(problem.Path(path, name), child)
		}
	}
	var definition input.Object
	if e != nil && json.Unmarshal(e.Body, &definition) == nil { // a removal has no body
		flatten("", map[string]any(definition))
	}
	return fields
}

func differencesOf(earlier, later *catalog.Entry) (all []difference, err error) {
	const linesAround = 3
	before, after := fieldsOf(earlier), fieldsOf(later)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		diff, err := udiff.ToUnifiedDiff("", "", before[name], udiff.Lines(before[name], after[name]), linesAround)
		if err != nil {
			return nil, err
		}
		for _, hunk := range diff.Hunks {
			all = append(all, difference{name, hunk.Lines})
		}
	}
	return all, nil
}

type versions struct {
	*template
	page.Of[catalog.Entry]
	latest      int
	open        *catalog.Entry
	differences []difference
}

// versions opens the one that the URL names, or the latest.
func (c *call) versions(ctx context.Context) (v versions, err error) {
	if v.template, err = c.template(ctx); err != nil {
		return v, err
	}
	name := c.entryOf(v.template)
	latest, err := c.Catalog.Versions(ctx, c.who, name, page.Request{Limit: 1})
	if err != nil {
		return v, either(problem.Is(err, problem.CodeNotFound), nil, err)
	}
	v.latest = latest.Items[0].Version
	asked, _ := strconv.Atoi(c.query.Get("version"))
	if v.open, err = c.Catalog.Version(ctx, c.who, name, min(max(cmp.Or(asked, v.latest), 1), v.latest)); err == nil {
		v.Of, err = c.Catalog.Versions(ctx, c.who, name, c.paging())
	}
	return v, err
}

func showVersions(ctx context.Context, c *call) (answer, error) {
	v, err := c.versions(ctx)
	var earlier *catalog.Entry
	if err == nil && v.open != nil {
		earlier, err = c.Catalog.Version(ctx, c.who, v.open.Name, v.open.Version-1)
	}
	if err != nil {
		return nil, err
	}
	c.form.see(v.latest)
	v.differences, err = differencesOf(earlier, v.open)
	return view{"Versions of " + v.Name, c.versionsPage(v)}, err
}

// rollBack stores an earlier version as a new one.
func rollBack(ctx context.Context, c *call) (answer, error) {
	v, err := c.versions(ctx)
	if err != nil || v.open == nil || v.open.Body == nil {
		return nil, cmp.Or[error](err, problem.NotFound("a version to go back to"))
	}
	var earlier catalog.Type
	if err := cmp.Or(c.form.stillSees(v.latest), json.Unmarshal(v.open.Body, &earlier)); err != nil {
		return nil, err
	}
	if v.own {
		_, err = c.Catalog.PutOverride(ctx, c.who, c.unit.ID, v.Key, &earlier.Templates)
	} else {
		_, err = c.Catalog.PutType(ctx, c.widest(), v.Key, &earlier)
	}
	return changed(c.templateURL(v.template, "/versions"), fmt.Sprint("Went back to version ", v.open.Version), v.label()).everywhere(!v.own), err
}
