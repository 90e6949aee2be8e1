#pragma once

namespace kernfit {

// Whether Ctrl-C was pressed while a ScratchFolder held it back. It is then forgotten, and work can go on.
bool take_interrupt();

}  // namespace kernfit
