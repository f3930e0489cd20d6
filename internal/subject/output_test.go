//go:build unix

package subject

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOutputIsSaved(t *testing.T) {
	t.Parallel()
	parent, long := t.TempDir(), strings.Repeat("x", 2*longestShown)
	for i := range 2 * keptRuns {
		old, then := filepath.Join(parent, fmt.Sprint(folderPrefix, i)), time.Now().Add(-2*recentRun)
		if os.Mkdir(old, 0o700) != nil || os.Chtimes(old, then, then) != nil {
			t.Fatal("cannot make", old)
		}
	}
	w := watch(t, Config{Exec: receiver, Workers: []string{"sleep 600"}, OutputIn: parent, Hide: strings.NewReplacer("hunter2", "[hidden]").Replace})
	for _, text := range []string{"hunt", "er2\n" + long + "\n"} {
		w.start()
		w.say(text)
	}
	w.Processes.Stop(All, false)
	w.start()
	w.say("again\n")
	w.Close()
	files := w.OutputFiles()
	saved, _ := os.ReadFile(files[0])
	for _, words := range []string{" [hidden]\n", long, " again\n"} {
		if !strings.Contains(string(saved), words) {
			t.Errorf("no %.20q in %.200q", words, saved)
		}
	}
	folder, _ := os.Stat(filepath.Dir(files[0]))
	if left, _ := os.ReadDir(parent); len(left) != keptRuns || folder.Mode().Perm() != 0o700 || filepath.Base(files[1]) != "worker-1.log" {
		t.Errorf("%d folders, mode %v, files %q", len(left), folder.Mode(), files)
	}
}

func TestAFloodOfOutputIsBounded(t *testing.T) {
	t.Parallel()
	f := &outputFile{path: filepath.Join(t.TempDir(), "a.log"), hide: strings.Clone}
	f.create()
	defer f.close()
	for range 20 {
		f.save(strings.Repeat("x", fileBytes/8) + "\n")
	}
	files, _ := filepath.Glob(f.path + "*")
	for _, path := range files {
		if info, _ := os.Stat(path); len(files) != 2 || info.Size() == 0 || info.Size() > fileBytes {
			t.Errorf("%s, of %d files, has %d bytes", path, len(files), info.Size())
		}
	}
}

func TestAVariableThatIsSetAgain(t *testing.T) {
	t.Parallel()
	needLinux(t)
	url := "amqp://" + listen(t, anyLoopbackPort).Addr().String()
	for value, refused := range map[string]bool{url: true, "$DB/1": false} {
		for flag, c := range map[string]Config{
			"--exec":   {Exec: "DB=" + value + " " + receiver},
			"--worker": {Exec: receiver, Workers: []string{"DB=" + value + " sleep 60"}},
		} {
			c.Dependencies = []string{"DB=" + url}
			_, err := open(t, c).Processes.Start(t.Context(), Launch{})
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), flag+" sets DB again") {
				t.Errorf("%s with %s: %v", flag, value, err)
			}
		}
	}
}
