package people_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/apptest"
	"github.com/tidings/tidings/internal/testkit/shareddata"
)

// people spells the members of a group as "name|email|phone|attributes".
func people(c apitest.Client, query string) (lines []string) {
	for _, r := range c.Get("/v1/recipients?" + query).List("items") {
		lines = append(
			lines,
			strings.Join([]string{r.Text("name"), r.Text("email"), r.Text("phone"), r.Text("attributes")}, "|"),
		)
	}
	return lines
}

func workbook(t *testing.T, rows ...[]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestFilesAsPeopleSaveThemGiveTheSamePeople(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	const clean = "Name,Email,Phone,Room\nĐặng Mai,mai@example.com,+12025550142,\"Koalas, upstairs\"\nTom,tom@example.com,,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"Name\tEmail\tPhone\tRoom\r\nĐặng Mai\tmai@example.com\t+12025550142\tKoalas, upstairs\r\nTom\ttom@example.com\r\n")
	for name, file := range map[string]string{
		"clean": clean, "bom": "\ufeff" + clean, "utf16": utf16, "cr": strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons": "sep=;\nFull name;E-mail Address;Mobile;Room\nĐặng Mai;mai@EXAMPLE.com;(202) 555-0142;Koalas, upstairs\nTom;tom@example.com;;",
		"titled":     "Parents, spring\nEmail\n\n,,,\n HỌ VÀ TÊN , \"e_mail\" ,Số điện thoại,Room,\n\nĐặng Mai, mai@example.com ,'+1 202 555 0142,\"Koalas, upstairs\",\n,,,\nTom,tom@example.com\n\n",
		"xlsx": workbook(t, []any{"Parents"}, nil, []any{"Name", "Email", "Phone", "Room"},
			[]any{"Đặng Mai", "mai@example.com", 2025550142, "Koalas, upstairs "}, []any{"Tom", "tom@example.com"}),
	} {
		f.Put("/v1/business-units/"+name, `{"region": "US"}`)
		f.Import(
			"group=g&businessUnit="+name,
			file,
		).Has(
			t,
			"status", "completed",
			"imported", "2",
			"created", "2",
			"rejectedRows", "0",
		)
		apptest.SameSet(
			t,
			people(f.Client, "group=g&businessUnit="+name),
			"Đặng Mai|mai@example.com|+12025550142|map[Room:Koalas, upstairs]",
			"Tom|tom@example.com||",
		)
	}
}

func TestEachRejectedRowIsReportedWhileTheRestGoIn(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	report := f.Import("group=g", `Name,Email,Phone,Note
One,one@example.com,,"two
lines"

Bad,not-an-address,,
Local,,(202) 555-0142,
Nobody,,,
Smith, John,john@example.com,,x
"Open,open@example.com,,
"Bo" Smith,bo@example.com,,5" nail
Typo,typo@gmailcom,,
Excel,,8.49E+10,
`)
	report.Has(t, "status", "completed", "rows", "9", "imported", "2", "rejectedRows", "7")
	for i, want := range []string{`4 email "not-an-address" is not`, "5 phone \"(202) 555-0142\" has no country code", "6 it has no email", "7 it has 5 columns", "8 column 1 opens a quote", "10 email", "11 phone \"8.49E+10\" has lost digits"} {
		if r := report.List("rejected")[i]; !strings.HasPrefix(r.Text("row")+" "+r.Text("reason"), want) {
			t.Errorf("got %s, want %s", r.Body, want)
		}
	}
	apptest.SameSet(
		t,
		people(f.Client, "group=g"),
		"One|one@example.com||map[Note:two\nlines]",
		`"Bo" Smith|bo@example.com||map[Note:5" nail]`,
	)
	first := f.Get("/v1/imports/" + report.Text("id") + "?limit=6")
	f.Get(
		"/v1/imports/"+report.Text("id")+"?cursor="+first.Text("nextCursor"),
	).Has(
		t,
		"rejected.0.row", "11",
		"nextCursor", apitest.Absent,
	)
}

func TestAFileThatCannotBeReadSaysWhyAndChangesNobody(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	long := "Email,Name\n" + strings.Repeat("a@example.com,A\n", 3000)
	for file, phrase := range map[string]string{
		long + "b@example.com,Ren\xe9":       `row 3002 is not UTF-8 text. Save it as "CSV UTF-8"`,
		"\xd0\xcf\x11\xe0 an old workbook":   "old Excel file",
		"PK\x03\x04 cut short":               "not an Excel workbook",
		"a@example.com,A\nb@example.com,B":   "add a header",
		"Email,E-mail\na@example.com,":       `"Email" and "E-mail" could both be the email`,
		"Email,Room,room\na@example.com,1,2": "two columns are headed",
		"\n,,\n":                             "no",
		long + strings.Repeat("x", 300<<10):  "longer than 256 KiB",
	} {
		report := f.Import("group=g", file)
		if report.Text("status") != "failed" || !strings.Contains(report.Text("reason"), phrase) {
			t.Errorf("no %q in %s", phrase, report.Body)
		}
	}
	apptest.SameSet(t, people(f.Client, "kind=contact"))
	f.Expect(404, "GET /v1/groups/g", "")
	f.Expect(422, "POST /v1/imports", "")
}

func TestImportingAgainUpdatesAndMakesNoDoubles(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put(
		"/v1/recipients/account/bob",
		`{"name": "Bob", "email": "bob@example.com", "active": false, "attributes": {"room": "A", "plan": 5}}`,
	)
	const file = "First name,Surname,Email,Mobile,Phone,ROOM\nRobert,Roe,BOB@example.com,,,B\nDee,,dee@example.com,+442079460123,x12,\nEve,,eve@example.com,+442079460123,,\nDee,Day,dee@example.com,,,\n"
	f.Import("group=g&dryRun=true", file).Has(t, "imported", "4", "created", "2", "columns.4.field", "attribute")
	f.Expect(404, "GET /v1/groups/g", "")
	apptest.SameSet(t, people(f.Client, "kind=contact"))

	f.Import("group=g", file).Has(t, "imported", "4", "created", "2")
	f.Import("group=g", file).Has(t, "imported", "4", "created", "0")
	f.Get("/v1/groups/g").Has(t, "members", "3")
	f.Get(
		"/v1/recipients/account/bob",
	).Has(
		t,
		"name", "Robert Roe",
		"active", "false",
		"attributes.room", "B",
		"attributes.plan", "5",
	)
	f.Get("/v1/recipients?q=dee").Has(t, "items.0.name", "Dee Day", "items.0.phone", "+442079460123")
	f.Import(
		"",
		"Phone,Name\n+442079460123,\n+442079460123,eve",
	).Has(
		t,
		"imported", "1",
		"created", "0",
		"rejected.0.row", "2",
	)

	f.Import("kind=account", "ID,Email\nann,moved@example.com\n007,").Has(t, "created", "1")
	f.Get("/v1/recipients/account/ann").Has(t, "name", "ANN", "email", "moved@example.com")
	f.Get("/v1/recipients/account/007")
}

func TestFaultSweepOfAnImport(t *testing.T) {
	apptest.Sweep(t, 9, func(t *testing.T, in *apptest.Injector) {
		f := apptest.Start(
			t,
			apptest.Setup{Adjust: func(b *app.Backends, o *app.Options) { in.Wrap(b); o.Lease = 500 * time.Millisecond }},
		)
		file := "Email\n" + strings.Repeat("wrong\na@example.com\n", 1250) + "b@example.com\n"
		struck := make(chan struct{})
		in.Meanwhile = func() { close(struck) }
		in.Arm(true)
		var id string
		apitest.Eventually(t, "a 202", func() bool {
			answer, _ := f.Try("POST /v1/imports?group=g", file)
			id = answer.Text("id")
			return answer.Status == 202
		})
		f.AwaitIdle()
		in.AwaitFault(t, struck)
		f.Get(
			"/v1/imports/"+id,
		).Has(
			t,
			"status", "completed",
			"imported", "1251",
			"rejectedRows", "1250",
			"rejected.1249.row", "2500",
			"rejected.1250", apitest.Absent,
		)
		apptest.SameSet(t, people(f.Client, "group=g"), "|a@example.com||", "|b@example.com||")
	})
}

func TestRecipientsAreStoredInBulkAndFoundInAnyCaseAndAccents(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	const mai = `{"id": 1, "name": "Đặng Thị Mai", "phone": "+84912345678", "sites": ["elm"], "attributes": {"Room": "Gấu Trúc"}}`
	f.Expect(
		422,
		"POST /v1/recipients/batch",
		`{"items": [`+mai+`, {"id": 2, "email": "wrong"}]}`,
	).Has(
		t,
		"field", "items[1].email",
	)
	f.Expect(422, "POST /v1/recipients/batch", `{"items": [`+mai+`,`+mai+`]}`).Has(t, "field", "items[1].id")
	f.Expect(404, "GET /v1/recipients/account/1", "")
	f.Expect(
		200,
		"POST /v1/recipients/batch",
		`{"items": [`+mai+`, {"kind": "employee", "id": 2, "name": "Mai 100%", "email": "m_x@example.com"}]}`,
	).Has(
		t,
		"stored", "2",
	)
	for query, want := range map[string]string{
		"q=MAI": "1 2", "q=mai+dang": "1", "q=Đặng": "1", "q=0912+345+678": "1", "q=%25": "2", "q=M_X@": "2", "q=a_n": "", "q=mai&kind=employee": "2",
		"site=elm": "1", "site=el": "", "attribute=room:gau+truc": "1", "attribute=room:gau": "", "q=truc": "1",
	} {
		var got []string
		for _, r := range f.Get("/v1/recipients?" + query).List("items") {
			got = append(got, r.Text("id"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s found %q, want %q", query, got, want)
		}
	}
}

func TestCSVSpectrumComesThroughIntact(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(shareddata.Folder(t, "csv-spectrum"), "csvs", "*.csv"))
	f := apptest.Start(t, apptest.Setup{})
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".csv")
		text, err := os.ReadFile(file)
		expected, jsonErr := os.ReadFile(filepath.Join(filepath.Dir(file), "..", "json", name+".json"))
		var want []map[string]string
		if err = errors.Join(err, jsonErr, json.Unmarshal(expected, &want)); err != nil {
			t.Fatal(err)
		}
		// Each record is given an id before its first cell, and is otherwise untouched.
		withIDs, record, quoted := "ID,", 0, false
		for _, c := range strings.TrimRight(string(text), "\r\n") {
			withIDs, quoted = withIDs+string(c), quoted != (c == '"')
			if c == '\n' && !quoted {
				record++
				withIDs += fmt.Sprint(name, record, ",")
			}
		}
		f.Import("", withIDs).Has(t, "imported", fmt.Sprint(len(want)))
		for i, values := range want {
			for column, value := range values {
				f.Get(
					fmt.Sprint("/v1/recipients/contact/", name, i+1),
				).Has(
					t,
					"attributes."+column,
					cmp.Or(value, apitest.Absent),
				)
			}
		}
	}
	if len(files) == 0 {
		t.Error("the folder has no files")
	}
}

func TestPeopleWhoShareAPhoneStayApart(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	const file = "Name,Email,Phone\nAnn,mum@example.com,+12025550177\nBob,,+12025550177\n"
	f.Import("group=g", file).Has(t, "created", "2")
	f.Import("group=g", file).Has(t, "imported", "2", "created", "0")
	apptest.SameSet(t, people(f.Client, "group=g"), "Ann|mum@example.com|+12025550177|", "Bob||+12025550177|")
}

func TestRowsThatAreNobodyOrOverwriteOthersAreNamed(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	report := f.Import("group=g", `ID,Name,Email
1,Ann,a@example.com
1,Bob,b@example.com
1.23457E+11,Cy,c@example.com
#N/A,Di,d@example.com
ID,Name,Email
2,"Ed,e@example.com
3,Flo 5'6",f@example.com
Total,7,
`)
	report.Has(t, "imported", "1", "created", "1", "rejectedRows", "6", "conflicts", "1")
	for _, want := range []string{`belongs to \"Ann\"`, `1.23457E+11\" was damaged`, `#N/A\" was damaged`, "repeats the header", "has no partner", "a footer"} {
		if !strings.Contains(report.Body, want) {
			t.Errorf("%s lacks %s", report.Body, want)
		}
	}
}

func TestLooserHeadersAndCells(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	covered := excelize.NewFile()
	_, err := covered.NewSheet("People")
	err = errors.Join(
		err,
		covered.SetCellStr("Sheet1", "A1", "Our families"),
		covered.SetSheetRow(
			"People",
			"A1",
			&[]any{"Name", "Email"},
		),
		covered.SetSheetRow("People", "A2", &[]any{"A", "g@example.com", "call her"}),
	)
	book, writeErr := covered.WriteToBuffer()
	if err = errors.Join(err, writeErr); err != nil {
		t.Fatal(err)
	}
	for i, c := range [][2]string{
		{"Name,Parent Email\nA,a@example.com", "A|a@example.com||"},
		{"Name,Mobile,Phone\nA,,+12025550142", "A||+12025550142|map[Phone:+12025550142]"},
		{"Name,SMS,Phone\nA,yes,+12025550143", "A||+12025550143|map[SMS:yes]"},
		{"Name,Email,Arrives @\nA,d@example.com,9", "A|d@example.com||map[Arrives @:9]"},
		{"Name,Email,Mobile,Language\nA,e@example.com,N/A,English (US)", "A|e@example.com||"},
		{"Name,Email,Home Phone,Work Phone\nA,f@example.com,1,2", "A|f@example.com||map[Home Phone:1 Work Phone:2]"},
		{book.String(), "A|g@example.com||"},
	} {
		f.Import(fmt.Sprint("group=", i), c[0]).Has(t, "imported", "1")
		apptest.SameSet(t, people(f.Client, fmt.Sprint("group=", i)), c[1])
	}
}

// Once a batch has matched nobody, later ones are merged ahead on the guess that they will not either.
func TestALongListOfNewPeopleStillFindsThoseItRepeats(t *testing.T) {
	const rows = 10_100
	f := apptest.Start(t, apptest.Setup{})
	repeats := map[int]int{6000: 5900, 9000: 10}
	var file strings.Builder
	file.WriteString("Name,Email,Room\n")
	for i := range rows {
		who := cmp.Or(repeats[i], i)
		fmt.Fprintf(&file, "Reader %d,r%d@example.com,Room %d\n", who, who, i)
	}
	f.Import("group=all", file.String()).Has(t,
		"created", "10098",
		"updated", "2",
		"notes.0", "Rows 5902 and 6002 are taken for one person, and the later row's values stand",
		"notes.1", "Rows 12 and 9002 are taken for one person, and the later row's values stand",
	)
	f.Get("/v1/groups/all").Has(t, "members", "10098")
}

func TestADryRunCountsRowsThatAreFarApartAsTheImportDoes(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	file := "Name,Email,Room\nAnn Lee,zz@example.com,1\nBo Ray,home@example.com,1\n"
	for i := range 2600 {
		file += fmt.Sprintf("Reader %d,r%d@example.com,1\n", i, i)
	}
	file += ",zz@example.com,2\nCy Young,home@example.com,1\n"
	rehearsed, imported := f.Import("dryRun=true", file), f.Import("", file)
	imported.Has(t, "created", "2603", "updated", "1")
	for _, field := range []string{"created", "updated", "notes.0", "notes.1"} {
		rehearsed.Has(t, field, imported.Text(field))
	}
}
