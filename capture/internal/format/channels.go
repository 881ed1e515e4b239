package format

// Channels finds the buses of a format that numbers its channels from 1.
type Channels struct {
	Buses *Buses
	// FromZero is for files whose writer counted from 0 instead. Set it before the first call to Bus.
	FromZero bool
	known    []uint16 // by channel: its bus plus one, or zero
}

// Bus returns the Frame.Bus of a channel.
func (c *Channels) Bus(channel uint16) (uint8, error) {
	if int(channel) < len(c.known) && c.known[channel] != 0 {
		return uint8(c.known[channel] - 1), nil
	}
	return c.add(int(channel))
}

func (c *Channels) add(channel int) (uint8, error) {
	number := channel - 1
	if c.FromZero {
		number = channel
	}
	bus, err := c.Buses.Channel(number)
	if err == nil {
		c.known = append(c.known, make([]uint16, max(0, channel+1-len(c.known)))...)
		c.known[channel] = uint16(bus) + 1
	}
	return bus, err
}
