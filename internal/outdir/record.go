package outdir

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/google/renameio/v2"
)

// recordName is the file that has a folder's record.
const recordName = ".setpoint.json"

// record has an entry for each file that Setpoint wrote, by its name.
type record map[string]entry

type entry struct {
	Set string `json:"set"`
	// Digest is of what was written, and is empty if that is unknown.
	Digest string `json:"sha256"`
}

// readRecord takes a damaged one as empty, by which nothing is replaced.
func readRecord(root *os.Root) record {
	var r record
	data, _ := root.ReadFile(recordName)
	if json.Unmarshal(data, &r) != nil || r == nil {
		return record{}
	}
	return r
}

func (r record) save(root *os.Root) error {
	data, _ := json.MarshalIndent(r, "", "  ") // plain data always encodes
	return renameio.WriteFile(recordName, data, 0o644, renameio.WithRoot(root))
}

func (r record) matches(name, digest string) bool { return digest != "" && r[name].Digest == digest }

// covers reports whether it has a file, or any in a folder.
func (r record) covers(name string) bool {
	for own := range r {
		if own == name || strings.HasPrefix(own, name+"/") {
			return true
		}
	}
	return false
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// digestOf is empty for what cannot be read as a file.
func (f *Folder) digestOf(name string) string {
	content, err := f.root.ReadFile(name)
	if err != nil {
		return ""
	}
	return digest(content)
}

// configList is where releases that kept no record listed the files of config/.
const configList = "config/.setpoint"

// adopt enters a set that has no record, as in a folder that was copied without its hidden files.
func (f *Folder) adopt(set Set) {
	if _, known := f.record[set.Main]; known || !f.Has(set.Main) {
		return
	}
	for _, name := range append(f.matching(set.Drawn), set.Main) {
		if _, known := f.record[name]; !known {
			f.record[name] = entry{Set: set.Main}
		}
		if name != configList {
			continue
		}
		listed, _ := f.root.ReadFile(configList) // one that cannot be read lists nothing
		for line := range strings.Lines(string(listed)) {
			f.record[path.Join("config", strings.TrimSpace(line))] = entry{Set: set.Main}
		}
	}
}
