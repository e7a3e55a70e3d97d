"""A user's bot whose every move follows from the seed that it is handed."""

import zlib


class Chancer:
    def reset(self, seed):
        self.seed = seed

    def act(self, view):
        moves = view.legal_moves()
        return moves[zlib.crc32(b"%d %d" % (self.seed, view.moves_made)) % len(moves)]
