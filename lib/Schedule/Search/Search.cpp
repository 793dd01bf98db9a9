//===- Search.cpp - A region in, an order out -----------------------------===//

#include "coexec/Schedule/Search/Search.h"
#include "coexec/Schedule/Search/OrderSearch.h"

namespace coexec {

Decision findOrder(const Region &R, const SearchOptions &Options) {
  OrderSearch Search(R, Options);
  Search.addIncomingOrder();
  Search.addOrderings();
  return Search.decide(Search.finish());
}

} // namespace coexec
