package outdir_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/outdir"
	"github.com/setpoint/setpoint/internal/testbed"
)

// contents has the name of each file by what is in it.
func contents(dir string) map[string]string {
	all := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			all[string(data)] = name
		}
		return nil
	})
	return all
}

func replace(t *rapid.T, dir string, files []model.File) {
	folder, err := outdir.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	set := outdir.Set{Main: "main", Drawn: []string{"page"}}
	if err := folder.Replace(set, files, func(string) bool { return false }); err != nil {
		t.Fatal(err)
	}
}

// A user writes and edits files between commands, in any order.
func TestNothingOfTheUsersIsLostAndNothingStaleIsLeft(t *testing.T) {
	names := rapid.SampledFrom([]string{"main", "page", "config/a", "config/b"})
	parent := t.TempDir()
	testbed.Property(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(parent, "")
		_ = os.Mkdir(filepath.Join(dir, "config"), 0o755)
		users := map[string]bool{}
		var latest []model.File
		for i := range 8 {
			name, content := names.Draw(t, "name"), strconv.Itoa(i)
			if rapid.Bool().Draw(t, "by the user") {
				overwritten, _ := os.ReadFile(filepath.Join(dir, name))
				delete(users, string(overwritten))
				users[content] = true
				_ = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)
				continue
			}
			earlier := latest
			latest = []model.File{{Name: name, Content: content}}
			replace(t, dir, latest)
			left := contents(dir)
			for content := range users {
				if left[content] == "" {
					t.Fatalf("the user's %s is lost from %v", content, left)
				}
			}
			if left[content] != name || earlier != nil && left[earlier[0].Content] != "" {
				t.Fatalf("after %v and then %v it has %v", earlier, latest, left)
			}
		}
	})
}

func TestANameCannotLeadOut(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	folder, err := outdir.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	err = folder.Replace(outdir.Set{}, []model.File{{Name: "../outside", Content: "x"}}, nil)
	if err == nil || contents(filepath.Dir(dir))["x"] != "" {
		t.Errorf("it was written, with %v", err)
	}
}
