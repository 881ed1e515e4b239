// Package stored reads back a classifier of any kind.
package stored

import (
	"fmt"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/neural"
	"github.com/canward/canward/internal/learn/tree"
)

// Decode returns the classifier whose Kind and MarshalBinary gave kind and data.
// Damaged data gives an error, or a classifier that is safe to use.
func Decode(kind string, data []byte) (learn.Classifier, error) {
	classifier, err := decode(kind, data)
	if err != nil {
		return nil, fmt.Errorf("classifier %q: %w", kind, err)
	}
	return classifier, nil
}

func decode(kind string, data []byte) (learn.Classifier, error) {
	switch kind {
	case neural.StoredKind:
		return neural.Decode(data)
	case tree.KindBoost:
		return tree.DecodeBoosted(data)
	}
	return nil, fmt.Errorf("unknown kind: damaged, or written by a newer canward")
}
