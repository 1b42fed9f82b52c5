"""A profile at work: its requests, within its budget."""

from driver.config.profiles import Profile
from driver.engine.budget.account import Account
from driver.engine.budget.amounts import NOTHING, Amounts, spending_on
from driver.engine.deadline import Deadline
from driver.engine.models import Models
from driver.tools.trail import current_trail
from providers.adapter import Reply, Request, TextListener
from providers.connect import connect
from providers.errors import Failure, ProviderError
from providers.prices import Price
from providers.reply_size import MAX_STREAMED_TEXT_MB, require_within


class Provider:
    def __init__(self, profile: Profile, account: Account | None = None) -> None:
        """Without an account, no budget holds. That is for those who only look at its models."""
        self.profile, self._account = profile, account
        self._adapter = connect(
            profile.provider, profile.url, profile.api_key.get_secret_value(), direct=profile.is_local
        )
        self.models, self._patience = Models(profile, self._adapter), profile.deadline
        # Not a method: whoever closes a provider that has been let go must not keep it alive.
        self.close = self._adapter.close

    @property
    def obstacle(self) -> str:
        """Why its budget lets no request leave, or empty."""
        return self._account.obstacle if self._account else ""

    async def generate(self, request: Request, on_text: TextListener | None = None, *, is_trial: bool = False) -> Reply:
        """The trial of a pause is made once."""
        account, patience = self._account, self._patience
        price = self.profile.price(request.model.id, account.profile.prices if account else None)
        if is_trial and account and account.caps:
            await self.models.require_signs_of_life()
        # Before the deadline starts: to wait for the budget is no fault of the provider's.
        reservations = [await account.admit(request, price, patience)] if account else []
        heard, deadline = 0, Deadline(patience)

        def relay(text: str) -> None:
            nonlocal heard
            deadline.put_off()
            if text and on_text:
                heard += len(text)
                require_within(heard, MAX_STREAMED_TEXT_MB)
                on_text(text)

        async def attempt() -> Reply:
            if account and not reservations:
                reservations.append(await account.admit(request, price, patience))
            reserved = reservations.pop() if account else NOTHING
            try:
                reply = await self._adapter.generate(request, relay if on_text else None)
            except BaseException as error:
                self._charge(request, price, reserved, error)
                raise
            self._charge(request, price, reserved, reply)
            return reply

        # A listener that has heard half an answer must not then hear another.
        return await deadline.keep(
            self.profile.name, attempt, 0 if is_trial else self.profile.retries, lambda: not heard
        )

    def _charge(self, request: Request, price: Price | None, reserved: Amounts, ending: Reply | BaseException) -> None:
        """The budget and the audit get the same figures."""
        spending = spending_on(self.profile.name, request, ending, price)
        if spending:
            current_trail().spendings.append(spending)
        if self._account:
            self._account.settle(reserved, spending, counts=not _is_free_outage(ending))


def _is_free_outage(ending: Reply | BaseException) -> bool:
    """Counted against a cap, these would leave the site without answers after the provider is back."""
    own_faults = Failure.REJECTED, Failure.TOO_LONG
    return isinstance(ending, ProviderError) and ending.fate != "unknown" and ending.failure not in own_faults
