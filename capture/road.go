package capture

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/canward/canward/capture/internal/label"
)

const maxMetadataSize = 16 << 20

// findInjection looks beside a capture for the ROAD data set's account of it.
func findInjection(capture string) (*label.Injection, error) {
	for _, name := range []string{"capture_metadata.json", "capture_metadata.json.gz", "metadata.json", "metadata.json.gz"} {
		path := filepath.Join(filepath.Dir(capture), name)
		// Other tools write files of these names too.
		if metadata := readMetadata(path); bytes.Contains(metadata, []byte(`"injection_interval"`)) {
			if injection, err := label.FindInjection(metadata, capture); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			} else if injection != nil {
				return injection, nil
			}
		}
	}
	return nil, nil
}

// readMetadata returns as much of a file as can be read.
func readMetadata(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	s, err := newStream(file, new(atomic.Int64))
	if err != nil {
		return nil
	}
	metadata, _ := io.ReadAll(io.LimitReader(s, maxMetadataSize))
	return bytes.TrimPrefix(metadata, []byte("\uFEFF"))
}
