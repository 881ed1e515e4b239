package capture

import (
	"io"

	"github.com/canward/canward/capture/internal/blf"
	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/mdf"
	"github.com/canward/canward/capture/internal/pcap"
)

// binaryFormats are the formats that are known by their first bytes.
var binaryFormats = []format.Binary{blf.Format, mdf.Format, pcap.Format, pcap.FormatNG}

// binaryEncoders are the binary formats that can be written, by extension.
var binaryEncoders = map[string]func(io.Writer) format.Encoder{".pcapng": pcap.NewEncoder}
