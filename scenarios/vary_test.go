package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/setpoint/setpoint/loadgen"
)

func lastOf(n int64) int64 { return n - 1 }

func TestValuesAreWrittenForTheirPlace(t *testing.T) {
	files := map[string]string{
		"v.csv":     "n,full name,unused\n1,first,\n2.5,\"a/b c&d=\"\"é\"\"?\\<\",\n",
		"body.json": `{"n": {{n}}}`,
	}
	for _, c := range []struct{ request, want string }{
		{
			`{path: "/é x/{{full name}}/{{ id }}?q={{full name}}&r=a b/{{id}}#{{no}}", csv: v.csv, ranges: {id: -3..7}}`,
			`/%C3%A9%20x/a%2Fb%20c&d=%22%C3%A9%22%3F%5C%3C/7?q=a%2Fb+c%26d%3D%22%C3%A9%22%3F%5C%3C&r=a%20b/7 map[] `,
		},
		{
			`{path: "/?{{n}}", headers: {x-user: "u {{full name}}", a: b}, csv: v.csv}`,
			`/?2.5 map[A:[b] X-User:[u a/b c&d="é"?\<]] `,
		},
		{
			`{path: /, body: '{"a": "\"{{full name}}\\", "b": {"c":{{n}}}}', csv: v.csv}`,
			`/ map[Content-Type:[application/json]] {"a": "\"a/b c\u0026d=\"é\"?\\\u003c\\", "b": {"c":2.5}}`,
		},
		{`{path: /, bodyFile: body.json, csv: v.csv}`, `/ map[Content-Type:[application/json]] {"n": 2.5}`},
		{
			`{path: /, body: "q={{full name}}", headers: {content-type: application/x-www-form-urlencoded}, csv: v.csv}`,
			`/ map[Content-Type:[application/x-www-form-urlencoded]] q=a%2Fb+c%26d%3D%22%C3%A9%22%3F%5C%3C`,
		},
		{
			`{path: /, body: "<a>{{full name}}</a>", headers: {content-type: text/xml}, csv: v.csv}`,
			`/ map[Content-Type:[text/xml]] <a>a/b c&amp;d=&#34;é&#34;?\&lt;</a>`,
		},
		{`{path: /, body: "to {{full name}}", csv: v.csv}`, `/ map[] to a/b c&d="é"?\<`},
		{`{path: /, body: "a {{template}} of the service's own"}`, `/ map[] a {{template}} of the service's own`},
	} {
		r := filled(t, &must(t, minimal+"requests: "+c.request, files).Traffic.Mix[0], lastOf)
		same(t, c.request, fmt.Sprintf("%s %v %s", r.Path, r.Header, r.Body), c.want)
	}
}

func filled(t *testing.T, r *loadgen.Request, choose func(int64) int64) *loadgen.Request {
	t.Helper()
	r, err := r.Fill(r.Draw(nil, choose))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const varying = minimal + `requests: {path: "/{{id}}/{{name}}", csv: v.csv}`

func TestATableAsPeopleSaveIt(t *testing.T) {
	const plain = "id,name\n1,Zoë\n2,\"b,c\"\n"
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	utf16, err := encoder.String("id\tname\r\n1\tZoë\r\n2\tb,c\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":            plain,
		"from Windows":     "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"from an old Mac":  strings.ReplaceAll(plain, "\n", "\r"),
		"Unicode text":     utf16,
		"semicolons":       "sep=;\nid;name\n1;Zoë\n2;b,c",
		"title and blanks": "Users, March\n,\nid,name\n\n1,Zoë\n,\n2,\"b,c\"\n",
		"typed":            "Name , ID\nZoë , 1\n \"b,c\", 2,\n",
		"two joined":       "id,name\n1,Zoë\nid,name\n2,\"b,c\"\n",
	} {
		r := must(t, varying, map[string]string{"v.csv": text}).Traffic.Mix[0]
		same(t, name, r.Vary.Columns, [][]string{{"1", "2"}, {"Zoë", "b,c"}})
		same(t, name, r.Name, "GET /{{id}}/{{name}}")
	}
}

func TestBadValues(t *testing.T) {
	for _, c := range []struct{ request, table, want string }{
		{`"/{{id}}"`, "", "no values for {{id}}: want it in ranges"},
		{`{path: "/{{id}}", ranges: {id: 9..1}}`, "", "the lower first"},
		{`{path: "/{{id}}", ranges: {id: 001..100}}`, "", "no leading zeros"},
		{`{path: "/{{id}}", ranges: {id: }}`, "", "ranges.id is missing"},
		{`{path: "/{{id}}/{{ib}}", ranges: {id: 1..9}}`, "", "no values for {{ib}}"},
		{`{path: "/{id}", ranges: {id: 1..9}}`, "", "want {{id}} in the path"},
		{`{path: "{{id}}", ranges: {id: 1..9}}`, "", "starts with /"},
		{`{vegeta: v.csv, ranges: {id: 1..9}}`, "GET http://a/", "want no ranges or csv"},
		{`{path: /, csv: v.csv}`, "id\n1", "want one of its columns"},
		{`{path: "/{{id}}", csv: gone.csv}`, "", "no such file"},
		{`{path: "/{{id}}", csv: v.csv}`, "s3cr3t\n2", `names the columns ["id"]`},
		{`{path: "/{{id}}", csv: v.csv}`, "id\n", "only a header"},
		{`{path: "/{{id}}", csv: v.csv}`, "id,ID\n1,2", "two columns"},
		{`{path: "/{{id}}", csv: v.csv}`, "id\n1\n1,5", "line 3 has 2 values and the header 1"},
		{`{path: "/{{id}}", csv: v.csv}`, "a,id\n1,2\nTotal", "line 3 has 1 values"},
		{`{path: "/{{id}}", csv: v.csv}`, "id\n\"1\n2\n", "want quotes around"},
		{`{path: "/{{id}}", csv: v.csv}`, "id\nZo\xeb", "not UTF-8"},
		{`{path: "/{{id}}", csv: v.csv}`, "id,a\n1,x\n\n,y", "on line 4, id does not fit: want a value"},
		{
			`{path: /, headers: {a: "{{id}}"}, csv: v.csv}`, "id\n\"s3cr3t\nB: c\"",
			"on line 2, id does not fit: want one line",
		},
		{`{path: /, body: '{"a": {{id}}}', csv: v.csv}`, "id\n7\n007", "on line 3, id does not fit: want JSON"},
		{`{path: "/{{id}}", csv: v.csv}`, "id\n" + strings.Repeat("1\n", 1_000_001), "limit of 1000000 rows"},
	} {
		_, err := read(t, minimal+"requests: ["+c.request+"]", map[string]string{"v.csv": c.table})
		if !says(err, c.want) || says(err, "s3cr3t") {
			t.Errorf("%s with %.40q\n got: %v\nwant: %s", c.request, c.table, err, c.want)
		}
	}
}

func TestFingerprintFollowsTheValues(t *testing.T) {
	// Stored results have this one, from before requests could vary.
	same(t, "with none", must(t, full, order).HasFingerprint("0151628f0269"), true)

	of := func(table, span string) string {
		text := minimal + `requests: {path: "/{{a}}/{{b}}", csv: v.csv, ranges: {b: ` + span + `}}`
		return must(t, text, map[string]string{"v.csv": table}).Fingerprint()
	}
	base := of("a,c\n1,x\n2,x", "1..9")
	same(t, "with another unused column", of("a,c\n1,y\n2,y", "1..9"), base)
	same(t, "is the same with another value", of("a,c\n1,x\n3,x", "1..9") == base, false)
	same(t, "is the same with another range", of("a,c\n1,x\n2,x", "1..8") == base, false)
}
