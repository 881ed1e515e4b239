// Package stored reads back a classifier of any kind.
package stored

import (
	"errors"
	"fmt"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/ensemble"
	"github.com/canward/canward/internal/learn/neural"
	"github.com/canward/canward/internal/learn/prepare"
	"github.com/canward/canward/internal/learn/tree"
)

// Decode returns the classifier whose Kind and MarshalBinary gave kind and data.
// Damaged data gives an error, or a classifier that is safe to use.
func Decode(kind string, data []byte) (learn.Classifier, error) {
	return depth(0).decode(kind, data)
}

// depth is the number of classifiers around the one being read.
type depth int

const maxDepth = 8

func (d depth) decode(kind string, data []byte) (classifier learn.Classifier, err error) {
	if d > maxDepth {
		return nil, errors.New("nested too deeply")
	}
	switch kind {
	case tree.KindBoost:
		classifier, err = tree.DecodeBoosted(data)
	case tree.KindForest:
		classifier, err = tree.DecodeAveraged(data)
	case neural.StoredKind:
		classifier, err = neural.Decode(data)
	case ensemble.Kind:
		classifier, err = ensemble.Decode(data, (d + 1).decode)
	case ensemble.CascadeKind:
		classifier, err = ensemble.DecodeCascade(data, (d + 1).decode)
	case prepare.KindSelected:
		classifier, err = prepare.DecodeSelected(data, (d + 1).decode)
	default:
		err = errors.New("unknown kind: damaged, or written by a newer canward")
	}
	if err != nil {
		return nil, fmt.Errorf("classifier %q: %w", kind, err)
	}
	return classifier, nil
}
