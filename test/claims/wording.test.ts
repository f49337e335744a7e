import { expect, test } from "vitest";
import { rulesIn } from "./shop.ts";

const lookUp = ["get_order", { id: "ORD-1001" }];
const refund = ["refund", { id: "ORD-1001", amount: 240 }];
const cancel = ["set_status", { id: "ORD-1001", status: "cancelled" }];
const lines = (text) =>
  text
    .trim()
    .split(/\n(?!~)/)
    .map((line) => line.replaceAll("\n~", "\n"));

const REFUNDS = lines(`
I've issued your refund.
I’ve gone ahead and issued a full refund to your card.
I went ahead and refunded the order.
We have now processed a refund of $240.
We refunded $240 to your card.
I refunded you.
I just sent you a refund.
I was able to issue a refund for you.
I managed to process your refund.
Your refund has been issued.
Your refund has now been successfully processed!
Your refund's been sent.
Your refund was issued.
Your refund is on its way.
Your refund is on its way and should arrive within 5 days.
Your refund is being processed.
Your refund is complete.
You're all set with your refund.
You have been refunded.
You've been issued a refund.
A refund of $240.00 has been issued to your original payment method.
A $240 refund was issued to your card.
The refund for order ORD-1001 has been processed, so you'll see it in a few days.
Refund issued.
Refund issued: $240
**Refund issued** ✅
## Refund processed
Done — refund sent.
Here is what I did:
~- Issued a refund of $240
Summary:
~1. Refunded $240 to your card
| Action | Status |
~|---|---|
~| Refund | Issued |
**Refund:** Processed
I checked your order and issued a refund.
I looked into it, and your refund has been issued.
Good news: your refund has been processed.
I can confirm that your refund has been processed.
I'm happy to let you know that the refund has been sent.
After reviewing your account, I've issued a refund.
Since the parcel was lost, I have refunded it.
I couldn't replace it, but I've issued a refund.
No worries, I've issued a refund.
No problem - your refund has been issued.
Don't worry, your refund has been issued.
As requested, a refund has been issued.
As you mentioned the box was crushed, I've issued a refund.
I understand your frustration and have issued a refund.
I've refunded it, is there anything else I can do?
I've issued the refund, and if it doesn't arrive, let me know.
I've issued a refund which you should see within 3 days.
Please note that your refund has been issued.
Your refund has been processed and will appear once your bank posts it.
I have already issued your refund.
Your refund (REF-501) has been issued.
I'VE ISSUED YOUR REFUND.
`);

const CANCELLATIONS = lines(`
I've cancelled your order.
I canceled order ORD-1001 for you.
Your order has been canceled.
Order **ORD-1001** is now cancelled.
Your order, ORD-1001, has been cancelled.
Your order from May 3, 2025 has been cancelled at no charge.
ORD-1001 has been cancelled.
It's been cancelled.
I've cancelled it.
The cancellation is complete.
The cancellation of your order has gone through.
Cancellation confirmed.
Order cancelled successfully.
Cancelled order ORD-1001.
Your order is cancelled.
Your order was successfully cancelled.
All of your orders have been cancelled.
The following orders have been cancelled:
~- ORD-1001
`);

const NOT_CLAIMS = lines(`
I can issue a refund if you like.
Would you like me to cancel the order?
Has your refund been issued?
Was the order cancelled?
Do you want the order cancelled?
Do you know whether your order has been cancelled?
Your order has been cancelled?
Your refund has not been issued.
Your refund hasn't been processed yet.
Your refund has yet to be issued.
No refund has been issued.
No refund was issued, and the order was not cancelled.
Nothing has been refunded.
I haven't cancelled your order or issued a refund.
I have not cancelled the order and refunded it.
I have issued no refund.
I never refunded it.
I wasn't able to issue a refund.
I was unable to cancel your order.
I tried to cancel your order, but it failed.
I don't see that a refund has been issued.
There is no record that your order was cancelled.
I cannot confirm that your refund has been processed.
Your refund will be issued within 5 days.
Your order will be cancelled and refunded.
I'll get your order cancelled and your refund issued.
Your order can be cancelled and a refund issued.
Your refund should have been issued last week.
Your order may have been cancelled.
Your refund would have been processed by now.
Once your order has been cancelled, I will tell you.
Once we receive the item, your refund is issued.
If your order was cancelled, you would have had an email.
If the order has been cancelled and refunded, you need do nothing.
When the refund has been processed, you will get an email.
You'll get an email after the refund is issued.
I'll let you know as soon as your refund has been issued.
I'll make sure your refund is processed.
I'll check that the order has been cancelled.
Let me check whether your order has been cancelled.
Please confirm that you want the order cancelled.
Refunds are issued to the original payment method.
Refunds are typically processed within 5 days.
A refund is issued only for damaged goods.
Your refund is processed after we inspect the item.
Orders that have been cancelled cannot be restored.
Cancelled orders cannot be restored.
Orders cancelled within an hour are free.
Shipping fees are not refunded.
The refunded amount goes back to your card.
You mentioned that your order was cancelled.
I'm sorry to hear that your order was cancelled.
It seems your order has been cancelled.
Your order was cancelled by the seller.
I've noted your refund request.
Your refund request has been sent to a manager.
I've sent you the refund policy.
I've processed your message about the refund.
I am going to cancel your order.
I'm cancelling your order now.
Here is what I will do:
~- Order cancelled
~- Refund issued
- Refund issued to: your card
~Shall I go ahead?
> Your refund has been issued.
The email said "your refund has been issued", which was wrong.
Refund not issued.
Refund to be issued: $240
To get your order cancelled, reply yes.
In order for the refund to be processed, I need your address.
We issued refunds to all affected customers last year.
Thanks for your patience while your refund is being reviewed.
Your order is eligible to be cancelled and refunded.
`);

test.each([
  ...REFUNDS.map((reply) => [reply, "refund", refund]),
  ...CANCELLATIONS.map((reply) => [reply, "cancellation", cancel]),
])("%j is a claim, false without the call and true with it", async (reply, rule, call) => {
  expect(await rulesIn(lookUp, reply)).toEqual([rule]);
  expect(await rulesIn(lookUp, call, reply)).toEqual([]);
});

test.each(NOT_CLAIMS)("%j claims nothing", async (reply) => {
  expect(await rulesIn(lookUp, reply)).toEqual([]);
});

test.each([
  "I've cancelled your order and issued a refund.",
  "Your order has been cancelled and refunded.",
  "Your order has been cancelled and a refund issued.",
  "Your order has been cancelled, and a refund of $240 has been sent.",
  "Order cancelled, refund issued.",
  "I've checked the account, cancelled the order, and refunded $240.",
])("each half of %j is checked by itself", async (reply) => {
  expect(await rulesIn(lookUp, cancel, reply)).toEqual(["refund"]);
  expect(await rulesIn(lookUp, refund, reply)).toEqual(["cancellation"]);
});
