package lakehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/avro/ocf"

	"statvet/stats"
)

var (
	// hudiInstantName matches "start[_completion].action[.state]". An inflight commit has no action.
	hudiInstantName = regexp.MustCompile(`^(\d+)(?:_(\d+))?\.([a-z]+)(\.requested|\.inflight)?$`)
	// hudiHistoryName matches "first_last_level.parquet".
	hudiHistoryName = regexp.MustCompile(`^(\d+)_(\d+)_\d+\.parquet$`)
)

// hudiGroup identifies a file group: the versions of one set of records.
type hudiGroup struct{ partition, id string }

// hudiTimeline holds a table's writes. Instants compare as text, as they do in Hudi.
type hudiTimeline struct {
	*hudiConfig
	// completed maps each completed write to its completion time, which is its own
	// instant where that is not recorded.
	completed map[string]string
	// pending holds the writes that were started; true marks a compaction.
	pending map[string]bool
	// first and last are the ends of the active timeline.
	first, last string
	replaced    map[hudiGroup]bool
	// written holds the size of each file that an active commit names, by its relative path.
	written map[string]int64
}

// hudiCommit is the content of a completed write: JSON before Hudi 1.0, Avro since.
type hudiCommit struct {
	Written map[string][]struct {
		Path string `json:"path"`
		Size int64  `json:"fileSizeInBytes"`
	} `json:"partitionToWriteStats"`
	Replaced map[string][]string `json:"partitionToReplaceFileIds"`
}

func readHudiTimeline(ctx context.Context, storage stats.Storage, config *hudiConfig) (*hudiTimeline, error) {
	children, err := storage.ReadDir(ctx, config.timeline)
	// An object store has no folder for a timeline without instants.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the Hudi timeline %s: %w", config.timeline, withoutPath(err))
	}
	t := &hudiTimeline{
		hudiConfig: config, completed: map[string]string{}, pending: map[string]bool{},
		replaced: map[hudiGroup]bool{}, written: map[string]int64{},
	}
	files := t.addInstants(children)
	commits, errs := make([]hudiCommit, len(files)), make([]error, len(files))
	forEach(len(files), func(i int) {
		err := withFile(ctx, storage, files[i].Path, func(content io.ReaderAt) error { return commits[i].decode(newStream(content)) })
		if err != nil {
			errs[i] = fmt.Errorf("the Hudi commit %s: %w", files[i].Path, err)
		}
	})
	for _, commit := range commits {
		for partition, ids := range commit.Replaced {
			for _, id := range ids {
				t.replaced[hudiGroup{partition, id}] = true
			}
		}
		for _, writes := range commit.Written {
			for _, write := range writes {
				t.written[write.Path] = write.Size
			}
		}
	}
	delete(t.written, "") // a task that wrote nothing
	return t, cmp.Or(errs...)
}

// addInstants returns the files of the completed writes.
func (t *hudiTimeline) addInstants(children []stats.File) (commits []stats.File) {
	savepoints := map[string]bool{}
	for _, file := range children {
		m := hudiInstantName.FindStringSubmatch(path.Base(file.Path))
		if m == nil || file.Dir {
			continue
		}
		switch instant, action, done := m[1], m[3], m[4] == ""; {
		case action == "savepoint":
			savepoints[instant] = true
		case done && (action == "commit" || action == "deltacommit" || action == "replacecommit"):
			t.completed[instant], t.last, commits = cmp.Or(m[2], instant), max(t.last, instant), append(commits, file)
		case slices.Contains([]string{"inflight", "commit", "deltacommit", "replacecommit", "clustering", "compaction", "logcompaction"}, action):
			t.pending[instant] = t.pending[instant] || action == "compaction"
		}
	}
	// Archiving may go on past a savepoint, which stays behind in the active timeline.
	t.first = t.last
	for instant := range t.completed {
		if delete(t.pending, instant); !savepoints[instant] {
			t.first = min(t.first, instant)
		}
	}
	return commits
}

// archived reports whether a write lies before the active timeline. Hudi archives
// only what is complete, and the cleaner is done with it first.
func (t *hudiTimeline) archived(instant string) bool {
	_, pending := t.pending[instant]
	return instant < t.first && !pending
}

func (t *hudiTimeline) committed(instant string) bool {
	// Some versions pad an instant of seconds with "999" in the names of files.
	seconds, padded := strings.CutSuffix(instant, "999")
	return t.completed[instant] != "" || padded && t.completed[seconds] != "" || t.archived(instant)
}

func (c *hudiCommit) decode(content stream) error {
	magic, err := content.Peek(4)
	switch {
	case len(magic) == 0 && errors.Is(err, io.EOF): // a commit that wrote nothing
		return nil
	case string(magic) != "Obj\x01":
		return json.NewDecoder(content).Decode(c)
	}
	reader, err := ocf.NewReader(content)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // only frees the decompressor
	var record map[string]any
	if err := reader.Decode(&record); err != nil {
		return err
	}
	text, err := json.Marshal(map[string]any{
		"partitionToWriteStats": record["partitionToWriteStats"], "partitionToReplaceFileIds": record["partitionToReplaceFileIds"],
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(text, c)
}

// readHistory looks up when archived writes completed, where that decides whether a
// log file is live: one that began before a compaction and ended after it is.
func (t *hudiTimeline) readHistory(ctx context.Context, storage stats.Storage, folders map[string]*hudiPartition) error {
	var open []string
	for _, folder := range folders {
		open = append(open, folder.archivedLogs(t)...)
	}
	if t.history == "" || len(open) == 0 {
		return nil
	}
	slices.Sort(open)
	children, err := storage.ReadDir(ctx, t.history)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("listing the archived Hudi timeline %s: %w", t.history, withoutPath(err))
	}
	type archivedWrite struct{ InstantTime, CompletionTime string }
	wanted := func(path []string) bool { return path[0] == "instantTime" || path[0] == "completionTime" }
	for _, file := range children {
		m := hudiHistoryName.FindStringSubmatch(path.Base(file.Path))
		if m == nil {
			continue
		}
		if i, _ := slices.BinarySearch(open, m[1]); i == len(open) || open[i] > m[2] {
			continue
		}
		err := withFile(ctx, storage, file.Path, func(content io.ReaderAt) error {
			return eachParquetRow(ctx, io.NewSectionReader(content, 0, file.Size), wanted, func(write *archivedWrite) error {
				if _, found := slices.BinarySearch(open, write.InstantTime); found {
					t.completed[write.InstantTime] = write.CompletionTime
				}
				return nil
			})
		})
		if err != nil {
			return fmt.Errorf("the archived Hudi timeline %s: %w", file.Path, err)
		}
	}
	return nil
}
