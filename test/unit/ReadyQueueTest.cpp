//===- ReadyQueueTest.cpp - Available and pending nodes -------------------===//

#include "coexec/Schedule/List/ReadyQueue.h"
#include <gtest/gtest.h>

using namespace coexec;

namespace {

Order nodesOf(llvm::ArrayRef<ReadyQueue::Entry> Entries) {
  Order Nodes;
  for (const ReadyQueue::Entry &E : Entries)
    Nodes.push_back(E.Node);
  return Nodes;
}

TEST(ReadyQueue, ANodeIsPendingUntilOperandsAndHazardsClear) {
  ReadyQueue Queue;
  Queue.add({1, 0, /*OperandsAt=*/10, /*HazardsClearAt=*/0});
  Queue.add({2, 0, 0, 5});
  Queue.add({3, 0, 0, 0});
  Queue.advance(9, 4);
  EXPECT_EQ(nodesOf(Queue.available()), Order({3}));
  Queue.advance(10, 4);
  EXPECT_EQ(nodesOf(Queue.pending()), Order({2}));
  Queue.advance(10, 5);
  EXPECT_EQ(nodesOf(Queue.available()), Order({1, 2, 3}));
}

TEST(ReadyQueue, TheEarliestDeadlineIsFirst) {
  ReadyQueue Queue;
  Queue.add({1, -5, 0, 0});
  Queue.add({2, -9, 0, 0});
  Queue.add({3, -7, 99, 0});
  Queue.advance(0, 0);
  EXPECT_EQ(nodesOf(Queue.available()), Order({2, 1}));
  for (const NodeId N : {3, 1, 2})
    Queue.remove(N);
  EXPECT_TRUE(Queue.empty());
}

} // namespace
